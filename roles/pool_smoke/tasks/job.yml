---
- name: Check the variables
  poolnet.htcondor._check:
    parts: [job]
  run_once: true # noqa: run-once[task]

- name: Run the test job
  ansible.builtin.import_tasks: _job.yml

- name: Sum up
  poolnet.htcondor._sum_up:
  run_once: true # noqa: run-once[task]
