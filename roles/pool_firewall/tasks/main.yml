---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: addresses
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Look for callers before any host enforces
  ansible.builtin.import_tasks: _compare.yml
  when: __poolnet_checked is not defined

# Each peer is admitted by its own poolnet_addresses.
- name: Admit the pool
  poolnet.htcondor._pool_firewall:
    state: present
    survey: __pool_firewall_survey
    pool_firewall_action: "{{ pool_firewall_action | default(omit) }}"
    pool_firewall_allow_cut_off: "{{ pool_firewall_allow_cut_off }}"
    pool_firewall_backend: "{{ pool_firewall_backend }}"
    pool_firewall_chain: "{{ pool_firewall_chain | default(omit) }}"
    pool_firewall_collector_udp: "{{ pool_firewall_collector_udp }}"
    pool_firewall_ha_ports: "{{ pool_firewall_ha_ports }}"
    pool_firewall_inbound_ports: "{{ pool_firewall_inbound_ports }}"
    pool_firewall_let_go: "{{ pool_firewall_let_go }}"
    pool_firewall_mpi_ports: "{{ pool_firewall_mpi_ports }}"
    pool_firewall_rollback_seconds: "{{ pool_firewall_rollback_seconds }}"
    pool_firewall_submit_networks: "{{ pool_firewall_submit_networks }}"
    pool_firewall_worker_networks: "{{ pool_firewall_worker_networks }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_fail_fast: "{{ poolnet_fail_fast }}"
    poolnet_monitor_networks: "{{ poolnet_monitor_networks }}"
    poolnet_port: "{{ poolnet_port | default(omit) }}"
    poolnet_trusted_networks: "{{ poolnet_trusted_networks }}"
    poolnet_members_file: "{{ poolnet_members_file | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  register: __pool_firewall_result

- name: Let a peer's call decide on rules that are in doubt
  poolnet.htcondor._firewall_trial:
    plan: __pool_firewall_result
    turn: "{{ 'first' if ansible_loop.first else 'last' if ansible_loop.last else 'call' }}"
    pool_smoke_timeout: "{{ pool_smoke_timeout }}"
  loop: "{{ __pool_firewall_result.turns | default([]) }}"
  loop_control:
    loop_var: __pool_firewall_turn
    extended: true
  delegate_to: "{{ __pool_firewall_turn | default(inventory_hostname) }}"
  become: true
  register: __pool_firewall_trial

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_firewall_result', '__pool_firewall_trial') }}"
  run_once: true # noqa: run-once[task]
