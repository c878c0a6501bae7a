---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Prove handoffs along the paths that the pool needs
  hosts: "{{ groups | select('match', '_poolnet_turn_') | sort | default('_poolnet', true) }}"
  gather_facts: false
  roles:
    - role: poolnet.htcondor.pool_smoke
      tags: smoke
