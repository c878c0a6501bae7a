---
- name: Wait for the workers that move to a broker or from it
  poolnet.htcondor._pool_collector:
    state: "{{ __pool_collector_state | default('present') }}"
    step: finish
    may_be_set_up: "{{ __pool_collector_may_be_set_up | default(true) }}"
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
  when: __pool_collector_result.is_moving | default(false)
  register: __pool_collector_finished

- name: Stop the collectors that nobody uses
  poolnet.htcondor._pool_collector:
    state: "{{ __pool_collector_state | default('present') }}"
    step: settle
    may_be_set_up: "{{ __pool_collector_may_be_set_up | default(true) }}"
    workers: [__pool_collector_result, __pool_collector_finished]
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
  when: __pool_collector_result.is_manager | default(false)
  throttle: "{{ 1 if __pool_collector_result.is_manager | default(false) else 0 }}" # as in _provide.yml
  register: __pool_collector_settled

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_collector_finished', '__pool_collector_settled') }}"
  run_once: true # noqa: run-once[task]
