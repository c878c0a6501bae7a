---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: groups
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Probe the node's own daemons, and its collectors
  poolnet.htcondor._smoke_node:
    staged: "{{ __poolnet_staged | default(false) }}"
    pool_smoke_timeout: "{{ pool_smoke_timeout }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  register: __pool_smoke_node

- name: Probe the workers from all submit nodes and central managers at once
  poolnet.htcondor._smoke_servers:
    nodes: __pool_smoke_node
    is_last: "{{ ansible_loop.last }}"
    pool_smoke_timeout: "{{ pool_smoke_timeout }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  delegate_to: "{{ item }}"
  loop: "{{ __pool_smoke_node.servers }}"
  loop_control:
    extended: true
    extended_allitems: false
  run_once: true # noqa: run-once[task]
  register: __pool_smoke_servers

# A server that Ansible cannot ask is called at its poolnet_addresses.
- name: Probe each collector and schedd, and judge the node's paths
  poolnet.htcondor._smoke_paths:
    node: __pool_smoke_node
    servers: __pool_smoke_servers
    pool_smoke_timeout: "{{ pool_smoke_timeout }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  register: __pool_smoke_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_smoke_result') }}"
  run_once: true # noqa: run-once[task]
