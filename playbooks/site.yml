---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml
  vars:
    __poolnet_needs_addresses: true

- name: Take over the pool's networking
  hosts: "{{ groups | select('match', '_poolnet_turn_') | sort | default('_poolnet', true) }}"
  serial: >-
    {{ (groups | select('match', '_poolnet_turn_') | map('extract', groups, 0) | list)[:1]
       | map('extract', hostvars, ['__poolnet_preflight', 'batches']) | first | default('100%') }}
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
