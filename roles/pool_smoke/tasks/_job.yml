---
- name: Choose the submit node, if a user is named for the job
  poolnet.htcondor._prove:
    step: job.choose
  run_once: true # noqa: run-once[task]
  register: __pool_smoke_job

- name: Find each worker's startd
  poolnet.htcondor._prove:
    step: job.startd
  become: true
  when: __pool_smoke_job.submit_node | length > 0

- name: Take a file to each worker and back
  poolnet.htcondor._prove:
    step: job.submit
  become: true
  delegate_to: "{{ __pool_smoke_job.submit_node or inventory_hostname }}"
  run_once: true # noqa: run-once[task]
  when: __pool_smoke_job.submit_node | length > 0

- name: Judge each worker by its job
  poolnet.htcondor._prove:
    step: job.verdict
  when: __pool_smoke_job.submit_node | length > 0
