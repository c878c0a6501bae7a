---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: groups
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

# A host that cannot be reached or checked stays in the play: it is a finding.
- name: Diagnose the host
  poolnet.htcondor._health_host:
    pool_health_since: "{{ pool_health_since }}"
    pool_smoke_timeout: "{{ pool_smoke_timeout }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_nat_idle_timeout: "{{ poolnet_nat_idle_timeout | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  ignore_unreachable: true
  register: __pool_health_host

# A server that could not be diagnosed is called at its poolnet_addresses.
- name: Probe the paths that the host needs
  poolnet.htcondor._health_paths:
    diagnoses: __pool_health_host
    pool_smoke_timeout: "{{ pool_smoke_timeout }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  ignore_unreachable: true
  register: __pool_health_paths

- name: Report on the pool
  poolnet.htcondor._health_report:
    diagnoses: __pool_health_host
    paths: __pool_health_paths
    pool_health_fail_on: "{{ pool_health_fail_on }}"
    pool_health_metrics_file: "{{ pool_health_metrics_file | default(omit) }}"
    pool_health_report_folder: "{{ pool_health_report_folder }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  run_once: true # noqa: run-once[task]
  register: __pool_health_report

- name: Fail the hosts that are at fault
  ansible.builtin.fail:
    msg: "{{ __pool_health_report.msg }}"
  when: inventory_hostname in __pool_health_report.booked
  any_errors_fatal: true
