---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml
  vars:
    __poolnet_needs: addresses
    __poolnet_retires: true

- name: Empty the workers and stop them
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'retiring', checked='__poolnet_run') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
  tasks:
    - name: Keep new jobs off the worker
      poolnet.htcondor._retire_worker:
        poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
        poolnet_drain_timeout: "{{ poolnet_drain_timeout | default(omit) }}"
        poolnet_retire_evict: "{{ poolnet_retire_evict | default(omit) }}"
        shared_port_timeout: "{{ shared_port_timeout | default(omit) }}"
      become: true
      ignore_unreachable: true
      register: __poolnet_drained

    - name: Wait for its jobs, and stop HTCondor
      poolnet.htcondor._retire_worker:
        drained: __poolnet_drained
        poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
        poolnet_drain_timeout: "{{ poolnet_drain_timeout | default(omit) }}"
        poolnet_retire_evict: "{{ poolnet_retire_evict | default(omit) }}"
        shared_port_timeout: "{{ shared_port_timeout | default(omit) }}"
      become: true
      ignore_unreachable: true
      when: __poolnet_drained is reachable
      register: __poolnet_stopped

    - name: Sum up
      ansible.builtin.debug:
        msg: "{{ query('poolnet.htcondor._summary', '__poolnet_drained', '__poolnet_stopped') }}"
      run_once: true # noqa: run-once[task]

- name: Take them off the servers
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'members', checked='__poolnet_run', kinds=['submit', 'central_manager']) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  vars:
    __poolnet_checked: true
  tasks:
    - name: See that they are gone, and withdraw their ads
      poolnet.htcondor._retire_on_server:
        checked: __poolnet_run
        workers: [__poolnet_drained, __poolnet_stopped]
        poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
        poolnet_drain_timeout: "{{ poolnet_drain_timeout | default(omit) }}"
        poolnet_retire_evict: "{{ poolnet_retire_evict | default(omit) }}"
        shared_port_timeout: "{{ shared_port_timeout | default(omit) }}"
        poolnet_central_manager_group: "{{ poolnet_central_manager_group | default(omit) }}"
        poolnet_submit_group: "{{ poolnet_submit_group | default(omit) }}"
        poolnet_worker_group: "{{ poolnet_worker_group | default(omit) }}"
      become: true
      register: __poolnet_let_go

    - name: Take them out of the rules
      poolnet.htcondor._pool_firewall:
        state: narrowed
        leaving: "{{ __poolnet_let_go.leaving }}"
        pool_firewall_rollback_seconds: "{{ pool_firewall_rollback_seconds | default(omit) }}"
        poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
      become: true
      register: __poolnet_narrowed

    - name: Sum up
      ansible.builtin.debug:
        msg: "{{ query('poolnet.htcondor._summary', '__poolnet_let_go', '__poolnet_narrowed') }}"
      run_once: true # noqa: run-once[task]

    - name: Name those that are not retired
      ansible.builtin.fail:
        msg: "Not retired from {{ inventory_hostname }}: {{ __poolnet_let_go.staying | join(' ') }}"
      when: __poolnet_let_go.staying | length > 0

    - name: Say what is left to do
      ansible.builtin.debug:
        msg: Once every server has let them go, take them out of the inventory, or site.yml admits them again.
      run_once: true # noqa: run-once[task]
