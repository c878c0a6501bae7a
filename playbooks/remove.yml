---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Give the pool's networking back
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts') }}"
  serial: "{{ query('poolnet.htcondor._rollout', 'batches') }}"
  max_fail_percentage: 0
  gather_facts: false
  vars:
    __poolnet_memo: playbook
  tasks:
    - name: Remove the firewall rules
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_firewall
        tasks_from: remove
        rolespec_validate: false
      tags: firewall

    - name: Remove the daemon
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
        tasks_from: remove
        rolespec_validate: false
      tags: shared_port

    - name: Remove the tuning
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_sysctl
        tasks_from: remove
        rolespec_validate: false
      tags: sysctl
