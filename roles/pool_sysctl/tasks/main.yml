---
- name: Tune for the workload
  poolnet.htcondor._sysctl:
    state: present
  become: true
  register: __pool_sysctl_result

- name: Sum up
  poolnet.htcondor._story:
    of: __pool_sysctl_result
  run_once: true # noqa: run-once[task]
