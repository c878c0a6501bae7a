---
- name: Admit the pool, and nobody else
  poolnet.htcondor._firewall:
    state: present
  become: true
  register: __pool_firewall_result

- name: Sum up
  poolnet.htcondor._story:
    of: __pool_firewall_result
  run_once: true # noqa: run-once[task]
