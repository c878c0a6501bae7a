---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml
  vars:
    __poolnet_purpose: health

- name: Diagnose the pool
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts') }}"
  gather_facts: false
  vars:
    __poolnet_memo: playbook
  tasks:
    - name: Diagnose and report
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_health
        rolespec_validate: false
      tags: health
