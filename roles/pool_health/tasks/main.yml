---
- name: Check the variables
  poolnet.htcondor._check:
    parts: [health]
  run_once: true # noqa: run-once[task]

- name: Diagnose and report
  ansible.builtin.import_tasks: _report.yml
