---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable, and choose the central managers
      poolnet.htcondor._check:
        playbook: discover.yml
        parts: [discover]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Find the pool
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'pool') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Ask the central managers
      poolnet.htcondor._discover:
        step: ask
      become: true
      ignore_unreachable: true

    - name: Write the inventory
      poolnet.htcondor._discover:
        step: write
      run_once: true # noqa: run-once[task]
