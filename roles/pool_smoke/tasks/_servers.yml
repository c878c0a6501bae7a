---
- name: Ask the servers where their daemons listen
  poolnet.htcondor._prove:
    step: servers
  become: true
  delegate_to: "{{ __pool_smoke_server | default(inventory_hostname) }}"
  loop: "{{ query('poolnet.htcondor._hosts', 'servers') }}"
  loop_control:
    loop_var: __pool_smoke_server
  run_once: true # noqa: run-once[task]
