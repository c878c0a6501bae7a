---
- name: Start the collectors that the workers are to use
  poolnet.htcondor._pool_collector:
    state: present
    step: provide
    pool_collector_ad_lifetime: "{{ pool_collector_ad_lifetime | default(omit) }}"
    pool_collector_ccb: "{{ pool_collector_ccb }}"
    pool_collector_children: "{{ pool_collector_children }}"
    pool_collector_query_workers: "{{ pool_collector_query_workers | default(omit) }}"
    pool_collector_update_interval: "{{ pool_collector_update_interval | default(omit) }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_pool_size: "{{ poolnet_pool_size | default(omit) }}"
    poolnet_members_file: "{{ poolnet_members_file | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  # Two collectors that reread their settings together block each other for 20 s.
  throttle: "{{ 1 if poolnet_central_manager_group | trim in group_names + ['all'] else 0 }}"
  register: __pool_collector_provided

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_collector_provided') }}"
  run_once: true # noqa: run-once[task]
