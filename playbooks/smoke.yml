---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Prove handoffs along the paths that the pool needs
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'members', checked='__poolnet_run') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
  tasks:
    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
      tags: smoke

    - name: Run a real job on each worker
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: job
      tags: smoke
