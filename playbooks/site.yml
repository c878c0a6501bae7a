---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml
  vars:
    __poolnet_needs: addresses

- name: Find the hosts that answer
  ansible.builtin.import_playbook: _log_in.yml

- name: Compare the inventory with the pool
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'witnesses', checked='__poolnet_run', reached='__poolnet_reached') }}"
  max_fail_percentage: "{{ 100 if ansible_check_mode else 0 }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
  tasks:
    - name: Stop if a caller or many peers would be shut out
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_firewall
        tasks_from: _compare
      tags: firewall

- name: Find the hosts that cannot be changed safely
  ansible.builtin.import_playbook: _survey.yml

- name: Prepare the central managers
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached', kinds=['central_manager']) }}"
  max_fail_percentage: "{{ 100 if ansible_check_mode else 0 }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
  tasks:
    - name: Start child collectors and the broker
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
        tasks_from: _provide
      tags: collector

- name: Take over the pool's networking
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached') }}"
  serial: "{{ query('poolnet.htcondor._rollout', 'batches', checked='__poolnet_run', reached='__poolnet_reached') }}"
  max_fail_percentage: "{{ 100 if ansible_check_mode else 0 }}"
  gather_facts: false
  strategy: ansible.builtin.linear # With free, hosts would run on past another's failure.
  vars:
    __poolnet_checked: true
    __pool_collector_may_be_set_up: "{{ __shared_port_result.has_collector_file | default(true) }}"
  tasks:
    - name: Tune
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_sysctl
      tags: sysctl

    - name: Bring the daemon in
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
      tags: shared_port

    - name: Choose the collectors
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
      tags: collector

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
      when: __shared_port_result.moved | default(false) and __pool_smoke_node is not defined
      tags: shared_port

- name: Settle the collectors
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
    __pool_collector_may_be_set_up: "{{ __shared_port_result.has_collector_file | default(true) }}"
  tasks:
    - name: Wait for the workers, and stop what nobody uses
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
        tasks_from: _settle
      tags: collector

    - name: Bring the daemon in on workers that have left their broker
      ansible.builtin.include_role:
        name: poolnet.htcondor.shared_port
        apply:
          tags: always
      when: __pool_collector_finished.has_broker | default(true) is false
      tags: shared_port

- name: List the hosts that were missed
  ansible.builtin.import_playbook: _missed.yml
