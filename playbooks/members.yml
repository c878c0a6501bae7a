---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable and address
      poolnet.htcondor._check:
        playbook: members.yml
        parts: [export]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Export the pool's members for runs that see only a part of it
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'pool') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Write the file
      poolnet.htcondor._export:
        what: members
      run_once: true # noqa: run-once[task]
