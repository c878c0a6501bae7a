---
- name: Probe the node's own daemons
  poolnet.htcondor._pool_smoke:
    step: own
  become: true
  register: __pool_smoke_own

- name: Probe the workers from each submit node and central manager
  poolnet.htcondor._pool_smoke:
    step: from_server
  become: true
  delegate_to: "{{ item }}"
  loop: "{{ __pool_smoke_own.servers }}"
  run_once: true # noqa: run-once[task]
  register: __pool_smoke_from_servers

- name: Probe each collector and schedd, and judge the node's paths
  poolnet.htcondor._pool_smoke:
    step: paths
  become: true
  register: __pool_smoke_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._story', '__pool_smoke_result') }}"
  run_once: true # noqa: run-once[task]
