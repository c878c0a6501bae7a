---
# A host that cannot be reached or checked stays in the play: it is a finding.
- name: Diagnose the host
  poolnet.htcondor._health:
    step: host
  become: true
  ignore_unreachable: true

- name: Probe the paths that the host needs
  poolnet.htcondor._health:
    step: paths
  become: true

- name: Report on the pool
  poolnet.htcondor._health:
    step: report
  run_once: true # noqa: run-once[task]
  register: __pool_health_report

- name: Fail the hosts that are at fault
  ansible.builtin.fail:
    msg: "{{ __pool_health_report.msg }}"
  when: inventory_hostname in __pool_health_report.at_fault
  any_errors_fatal: true
