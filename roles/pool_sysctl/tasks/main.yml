---
- name: Tune for the workload
  poolnet.htcondor._sysctl:
    state: present
  become: true
  register: __pool_sysctl_result

- name: Say what needs attention
  ansible.builtin.debug:
    msg: "{{ __pool_sysctl_result.notes }}"
  when: __pool_sysctl_result.notes | length > 0
