---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Find the hosts that answer
  ansible.builtin.import_playbook: _log_in.yml

- name: Find the hosts that cannot be changed safely
  ansible.builtin.import_playbook: _survey.yml
  vars:
    __shared_port_state: absent

- name: Give the pool's networking back
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached') }}"
  serial: "{{ query('poolnet.htcondor._rollout', 'batches', checked='__poolnet_run', reached='__poolnet_reached') }}"
  max_fail_percentage: "{{ 100 if ansible_check_mode else 0 }}"
  gather_facts: false
  strategy: ansible.builtin.linear # With free, hosts would run on past another's failure.
  vars:
    __poolnet_checked: true
  tasks:
    - name: Remove the firewall rules
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_firewall
        tasks_from: remove
      tags: firewall

    - name: Leave the child collectors and the broker
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
        tasks_from: remove
      tags: collector

    - name: Remove the daemon
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
        tasks_from: remove
      tags: shared_port

    - name: Remove the tuning
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_sysctl
        tasks_from: remove
      tags: sysctl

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
      when: __shared_port_result.moved | default(false) and __pool_smoke_node is not defined
      tags: shared_port

- name: Settle the collectors
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
    __pool_collector_state: absent
  tasks:
    - name: Wait for the workers, and stop what nobody uses
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
        tasks_from: _settle
      tags: collector

- name: List the hosts that were missed
  ansible.builtin.import_playbook: _missed.yml
