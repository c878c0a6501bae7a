---
- name: Check the variables
  poolnet.htcondor._check:
    parts: [watch]
    state: absent
  run_once: true # noqa: run-once[task]

- name: Ask what would change
  poolnet.htcondor._survey:
  become: true

- name: Change the hosts that differ
  ansible.builtin.import_tasks: _change.yml

- name: Sum up
  poolnet.htcondor._sum_up:
  run_once: true # noqa: run-once[task]
