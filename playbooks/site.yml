---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml
  vars:
    __poolnet_purpose: site

# The preflight has checked more than a role's argument spec can, and without a task for each host.
- name: Take over the pool's networking
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts') }}"
  serial: "{{ query('poolnet.htcondor._rollout', 'batches') }}"
  max_fail_percentage: 0
  gather_facts: false
  vars:
    __poolnet_memo: playbook
  tasks:
    - name: Tune
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_sysctl
        rolespec_validate: false
      tags: sysctl

    - name: Bring the daemon in
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
        rolespec_validate: false
      tags: shared_port

    - name: Guard the pool's ports
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_firewall
        rolespec_validate: false
      tags: firewall

    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        rolespec_validate: false
      tags: smoke
