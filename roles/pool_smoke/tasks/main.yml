---
- name: Check the variables
  poolnet.htcondor._check:
    parts: [smoke]
  run_once: true # noqa: run-once[task]

- name: Test handoffs
  ansible.builtin.import_tasks: _test.yml

- name: Sum up
  poolnet.htcondor._sum_up:
  run_once: true # noqa: run-once[task]
