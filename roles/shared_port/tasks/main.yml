---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: variables
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Put the shared port daemon in place and test it
  poolnet.htcondor._shared_port:
    state: present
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
  register: __shared_port_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__shared_port_result') }}"
  run_once: true # noqa: run-once[task]
