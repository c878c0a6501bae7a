---
- name: See whether HTCondor would take our change, and nothing else
  poolnet.htcondor._shared_port:
    state: "{{ __shared_port_state | default('present') }}"
    shared_port_allow_unguarded_swap: "{{ shared_port_allow_unguarded_swap }}"
    shared_port_implementation: "{{ shared_port_implementation }}"
    shared_port_max_waiting: "{{ shared_port_max_waiting }}"
    shared_port_metrics_file: "{{ shared_port_metrics_file | default(omit) }}"
    shared_port_restart: "{{ shared_port_restart }}"
    shared_port_timeout: "{{ shared_port_timeout }}"
    pool_collector_ccb: "{{ pool_collector_ccb }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_port: "{{ poolnet_port | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  check_mode: true
  diff: false
  changed_when: false
