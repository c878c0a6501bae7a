---
- name: Put the earlier tuning back
  poolnet.htcondor._sysctl:
    state: absent
  become: true
  register: __pool_sysctl_result

- name: Sum up
  poolnet.htcondor._story:
    of: __pool_sysctl_result
  run_once: true # noqa: run-once[task]
