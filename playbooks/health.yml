---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Diagnose the pool
  hosts: "{{ groups | select('match', '_poolnet_turn_') | sort | default('_poolnet', true) }}"
  gather_facts: false
  roles:
    - role: poolnet.htcondor.pool_health
      tags: health
