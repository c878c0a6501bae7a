---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable and address
      poolnet.htcondor._check:
        playbook: health.yml
        parts: [health]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Diagnose the pool
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'sample') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Diagnose and report
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_health
        tasks_from: _report
      tags: health
