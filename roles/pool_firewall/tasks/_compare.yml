---
- name: Check that the inventory has not lost the pool
  poolnet.htcondor._pool_firewall:
    state: present
    step: compare
    pool_firewall_allow_cut_off: "{{ pool_firewall_allow_cut_off }}"
    pool_firewall_let_go: "{{ pool_firewall_let_go }}"
    pool_firewall_submit_networks: "{{ pool_firewall_submit_networks }}"
    pool_firewall_worker_networks: "{{ pool_firewall_worker_networks }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_members_file: "{{ poolnet_members_file | default(omit) }}"
    poolnet_trusted_networks: "{{ poolnet_trusted_networks }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
