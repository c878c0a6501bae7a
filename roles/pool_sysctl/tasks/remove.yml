---
- name: Put the earlier tuning back
  poolnet.htcondor._sysctl:
    state: absent
  become: true
  register: __pool_sysctl_result

- name: Say what needs attention
  ansible.builtin.debug:
    msg: "{{ __pool_sysctl_result.notes }}"
  when: __pool_sysctl_result.notes | length > 0
