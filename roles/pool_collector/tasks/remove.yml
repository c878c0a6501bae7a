---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: groups
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Point the node at the top collectors again
  poolnet.htcondor._pool_collector:
    state: absent
    step: point
    may_be_set_up: true
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
    poolnet_central_manager_group: "{{ poolnet_central_manager_group }}"
    poolnet_submit_group: "{{ poolnet_submit_group }}"
    poolnet_worker_group: "{{ poolnet_worker_group }}"
  become: true
  register: __pool_collector_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_collector_result') }}"
  run_once: true # noqa: run-once[task]

- name: Settle the central managers
  ansible.builtin.import_tasks: _settle.yml
  vars:
    __pool_collector_state: absent
  when: __poolnet_checked is not defined
