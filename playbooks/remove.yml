---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Give the pool's networking back
  hosts: "{{ groups | select('match', '_poolnet_turn_') | sort | default('_poolnet', true) }}"
  serial: >-
    {{ (groups | select('match', '_poolnet_turn_') | map('extract', groups, 0) | list)[:1]
       | map('extract', hostvars, ['__poolnet_preflight', 'batches']) | first | default('100%') }}
  max_fail_percentage: 0
  gather_facts: false
  tasks:
    - name: Remove the firewall rules
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_firewall
        tasks_from: remove
      tags: firewall

    - name: Remove the daemon
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
        tasks_from: remove
      tags: shared_port

    - name: Remove the tuning
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_sysctl
        tasks_from: remove
      tags: sysctl
