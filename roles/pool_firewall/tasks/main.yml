---
- name: Admit the pool, and nobody else
  poolnet.htcondor._pool_firewall:
    state: present
  become: true
  register: __pool_firewall_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._story', '__pool_firewall_result') }}"
  run_once: true # noqa: run-once[task]
