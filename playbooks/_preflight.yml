---
# A play's hosts cannot come from inventory variables, so this one sorts the pool into groups of
# our own. It contacts no node.
- name: Check the inventory
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tags: always
  tasks:
    - name: Check the variables and the addresses
      poolnet.htcondor._preflight:
        addresses: "{{ __poolnet_needs_addresses | default(false) }}"
      register: __poolnet_preflight

    - name: Line up the workers, then the submit nodes, then the central managers
      ansible.builtin.group_by:
        key: _poolnet_turn_{{ __poolnet_preflight.turn }}
      changed_when: false
      throttle: 1 # keeps the inventory's order, so that the canary is always the same host
      when: __poolnet_preflight is not skipped
