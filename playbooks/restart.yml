---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Find the hosts that answer
  ansible.builtin.import_playbook: _log_in.yml

- name: Restart the workers on which a restart is pending
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached', kinds=['worker']) }}"
  serial: "{{ query('poolnet.htcondor._rollout', 'drains', checked='__poolnet_run', reached='__poolnet_reached', kinds=['worker']) }}"
  max_fail_percentage: "{{ 100 if ansible_check_mode else 0 }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
  tasks:
    - name: Let the worker's jobs end, and restart it
      poolnet.htcondor._restart_worker:
        poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
        poolnet_drain_timeout: "{{ poolnet_drain_timeout | default(omit) }}"
        shared_port_timeout: "{{ shared_port_timeout | default(omit) }}"
      become: true
      register: __poolnet_restart

    - name: Sum up
      ansible.builtin.debug:
        msg: "{{ query('poolnet.htcondor._summary', '__poolnet_restart') }}"
      run_once: true # noqa: run-once[task]

    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
      tags: smoke

- name: List the hosts that were missed
  ansible.builtin.import_playbook: _missed.yml
