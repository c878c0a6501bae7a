---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Prove handoffs along the paths that the pool needs
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts') }}"
  gather_facts: false
  vars:
    __poolnet_memo: playbook
  tasks:
    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        rolespec_validate: false
      tags: smoke
