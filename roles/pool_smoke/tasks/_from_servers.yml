---
- name: Call the workers from every server at once
  poolnet.htcondor._prove:
    step: from_servers
  become: true
  delegate_to: "{{ __pool_smoke_server | default(inventory_hostname) }}"
  loop: "{{ query('poolnet.htcondor._hosts', 'servers') }}"
  loop_control:
    loop_var: __pool_smoke_server
  run_once: true # noqa: run-once[task]
