---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml
  vars:
    __poolnet_needs_addresses: true

- name: Take over the pool's networking
  hosts: "{{ groups | select('match', '_poolnet_turn_') | sort | default('_poolnet', true) }}"
  serial: >-
    {{ hostvars[groups[groups | select('match', '_poolnet_turn_') | first] | first]
       .__poolnet_preflight.batches | default('100%') }}
  max_fail_percentage: 0
  gather_facts: false
  roles:
    - role: poolnet.htcondor.pool_sysctl
      tags: sysctl
    - role: poolnet.htcondor.shared_port
      tags: shared_port
    - role: poolnet.htcondor.pool_firewall
      tags: firewall
    - role: poolnet.htcondor.pool_smoke
      tags: smoke
