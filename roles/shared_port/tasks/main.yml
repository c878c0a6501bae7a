---
- name: Put the shared port daemon in place and test it
  poolnet.htcondor._shared_port:
    state: present
  become: true
  register: __shared_port_result

- name: Sum up
  poolnet.htcondor._story:
    of: __shared_port_result
  run_once: true # noqa: run-once[task]
