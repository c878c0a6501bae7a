---
# A host that cannot be reached or checked stays in the play: it is a finding.
- name: Diagnose the host
  poolnet.htcondor._health_host:
  become: true
  ignore_unreachable: true
  register: __pool_health_host

- name: Probe the paths that the host needs
  poolnet.htcondor._health_paths:
  become: true
  ignore_unreachable: true
  register: __pool_health_paths

- name: Report on the pool
  poolnet.htcondor._health_report:
  run_once: true # noqa: run-once[task]
