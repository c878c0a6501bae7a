---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Diagnose the pool
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'sample', checked='__poolnet_run') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
  tasks:
    - name: Diagnose and report
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_health
      tags: health
