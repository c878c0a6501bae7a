---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable and address
      poolnet.htcondor._check:
        playbook: retire.yml
        parts: [retire]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Ask the workers that nobody logs in to to stop after their jobs
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'retire.send_off') }}"
  serial: 1
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Tell them through HTCondor
      poolnet.htcondor._change:
        step: retire.send_off
      become: true
      ignore_unreachable: true

- name: Empty the workers and stop them
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'retire.drain') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Keep new jobs off the worker
      poolnet.htcondor._change:
        step: retire.drain
      become: true
      ignore_unreachable: true

    - name: Wait for its jobs, and stop HTCondor
      poolnet.htcondor._change:
        step: retire.stop
      become: true
      ignore_unreachable: true

- name: Wait for the workers that nobody logs in to
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'retire.see_off') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Wait for them to leave the collector
      poolnet.htcondor._change:
        step: retire.see_off
      become: true

- name: Take them off the servers
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'retire.let_go') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Withdraw their ads, and take them out of the rules
      poolnet.htcondor._change:
        step: retire.let_go
      become: true

- name: Sum up
  ansible.builtin.import_playbook: _sum_up.yml
