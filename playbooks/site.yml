---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml
  vars:
    __poolnet_needs: addresses

- name: Find the hosts that answer
  ansible.builtin.import_playbook: _log_in.yml

- name: Take over the pool's networking
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached') }}"
  serial: "{{ query('poolnet.htcondor._rollout', 'batches', checked='__poolnet_run', reached='__poolnet_reached') }}"
  max_fail_percentage: "{{ 100 if ansible_check_mode else 0 }}"
  gather_facts: false
  strategy: ansible.builtin.linear # With free, hosts would run on past another's failure.
  vars:
    __poolnet_checked: true
  tasks:
    - name: Tune
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_sysctl
      tags: sysctl

    - name: Bring the daemon in
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
      tags: shared_port

    - name: Guard the pool's ports
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_firewall
      tags: firewall

    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
      tags: smoke

    # A firewall may not admit the new port, so no choice of tags leaves this out.
    - name: Test handoffs after a restart onto another port
      ansible.builtin.include_role:
        name: poolnet.htcondor.pool_smoke
        apply:
          tags: always
      when: __poolnet_moved and __pool_smoke_node is not defined
      tags: shared_port

- name: List the hosts that were missed
  ansible.builtin.import_playbook: _missed.yml
