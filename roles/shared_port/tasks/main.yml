---
- name: Put the shared port daemon in place and test it
  poolnet.htcondor._shared_port:
    state: present
  become: true
  register: __shared_port_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._story', '__shared_port_result') }}"
  run_once: true # noqa: run-once[task]
