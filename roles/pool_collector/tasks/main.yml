---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: groups
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

# site.yml takes the first step and the last in plays of their own, around its batches.
- name: Prepare the central managers
  ansible.builtin.import_tasks: _provide.yml
  when: __poolnet_checked is not defined

- name: Point the node at its collectors
  poolnet.htcondor._pool_collector:
    state: present
    step: point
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
  register: __pool_collector_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_collector_result') }}"
  run_once: true # noqa: run-once[task]

- name: Settle the central managers
  ansible.builtin.import_tasks: _settle.yml
  when: __poolnet_checked is not defined
