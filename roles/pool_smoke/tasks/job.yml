---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: groups
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Choose the hosts for the test job, if a user is named for it
  poolnet.htcondor._smoke_job_plan:
    pool_smoke_job_user: "{{ pool_smoke_job_user | default(omit) }}"
    pool_smoke_job_submit_node: "{{ pool_smoke_job_submit_node | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  run_once: true # noqa: run-once[task]
  register: __pool_smoke_plan

- name: Find each worker's startd
  poolnet.htcondor._smoke_node:
    staged: false
    pool_smoke_timeout: "{{ pool_smoke_timeout }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  when: inventory_hostname in __pool_smoke_plan.workers
  register: __pool_smoke_startd

- name: Take a file to each worker and back
  poolnet.htcondor._smoke_job:
    nodes: __pool_smoke_startd
    workers: "{{ __pool_smoke_plan.workers }}"
    pool_smoke_job_user: "{{ pool_smoke_job_user | default(omit) }}"
    pool_smoke_job_commands: "{{ pool_smoke_job_commands }}"
    pool_smoke_job_timeout: "{{ pool_smoke_job_timeout }}"
  become: true
  delegate_to: "{{ __pool_smoke_plan.submit_node or inventory_hostname }}"
  run_once: true # noqa: run-once[task]
  when: __pool_smoke_plan.workers | length > 0
  register: __pool_smoke_job

- name: Sum up the jobs
  ansible.builtin.debug:
    msg: "{{ __pool_smoke_job.said }}"
  run_once: true # noqa: run-once[task]
  when: __pool_smoke_job.said is defined

- name: Fail the workers on which the job did not run
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: {{ __pool_smoke_job.broken[inventory_hostname] }}. health.yml looks for the cause."
  when: inventory_hostname in __pool_smoke_job.broken | default({})
