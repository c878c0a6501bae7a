---
- name: Check that nobody would be shut out
  poolnet.htcondor._pool_firewall:
    state: present
    step: compare
    pool_firewall_action: "{{ pool_firewall_action | default(omit) }}"
    pool_firewall_allow_cut_off: "{{ pool_firewall_allow_cut_off }}"
    pool_firewall_collector_udp: "{{ pool_firewall_collector_udp }}"
    pool_firewall_ha_ports: "{{ pool_firewall_ha_ports }}"
    pool_firewall_inbound_ports: "{{ pool_firewall_inbound_ports }}"
    pool_firewall_let_go: "{{ pool_firewall_let_go }}"
    pool_firewall_mpi_ports: "{{ pool_firewall_mpi_ports }}"
    pool_firewall_submit_networks: "{{ pool_firewall_submit_networks }}"
    pool_firewall_worker_networks: "{{ pool_firewall_worker_networks }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_monitor_networks: "{{ poolnet_monitor_networks }}"
    poolnet_port: "{{ poolnet_port | default(omit) }}"
    poolnet_trusted_networks: "{{ poolnet_trusted_networks }}"
    poolnet_members_file: "{{ poolnet_members_file | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  register: __pool_firewall_survey
