---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: groups
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Tune for the workload
  poolnet.htcondor._pool_sysctl:
    state: present
    pool_sysctl_free_outbound_ports: "{{ pool_sysctl_free_outbound_ports }}"
    pool_sysctl_overrides: "{{ pool_sysctl_overrides }}"
    pool_sysctl_reserved_ports: "{{ pool_sysctl_reserved_ports }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_condor_settings: "{{ poolnet_condor_settings }}"
    poolnet_nat_idle_timeout: "{{ poolnet_nat_idle_timeout | default(omit) }}"
    poolnet_pool_size: "{{ poolnet_pool_size | default(omit) }}"
    poolnet_port: "{{ poolnet_port | default(omit) }}"
    poolnet_running_jobs: "{{ poolnet_running_jobs | default(omit) }}"
    poolnet_members_file: "{{ poolnet_members_file | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  register: __pool_sysctl_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_sysctl_result') }}"
  run_once: true # noqa: run-once[task]
