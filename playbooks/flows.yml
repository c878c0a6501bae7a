---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable and address
      poolnet.htcondor._check:
        playbook: flows.yml
        parts: [export]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Export the pool's flows for the network team
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'pool') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Write the tables
      poolnet.htcondor._export:
        what: flows
      run_once: true # noqa: run-once[task]
