---
- name: Admit the pool, and nobody else
  poolnet.htcondor._firewall:
    state: present
  become: true
  register: __pool_firewall_result

- name: Say what needs attention
  ansible.builtin.debug:
    msg: "{{ __pool_firewall_result.notes }}"
  when: __pool_firewall_result.notes | length > 0
