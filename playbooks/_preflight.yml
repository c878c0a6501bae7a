---
# One task checks every host of the run, and contacts none.
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  run_once: true # noqa: run-once[play]
  tags: always
  vars:
    __poolnet_checked: true
  tasks:
    - name: Check the variables and the addresses
      poolnet.htcondor._preflight:
        needs: "{{ __poolnet_needs | default('groups') }}"
        retires: "{{ __poolnet_retires | default(false) }}"
      register: __poolnet_preflight

    # A play's hosts and serial see no host's variables, but they do see these.
    - name: Keep the pool's members for the later plays
      ansible.builtin.set_fact:
        __poolnet_run: "{{ __poolnet_preflight }}"
      delegate_to: "{{ hostvars.localhost.inventory_hostname }}" # It may be listed as 127.0.0.1.
      delegate_facts: true
