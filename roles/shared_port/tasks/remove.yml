---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: variables
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Go back to the stock daemon
  poolnet.htcondor._shared_port:
    state: absent
    shared_port_allow_unguarded_swap: "{{ shared_port_allow_unguarded_swap }}"
    shared_port_restart: "{{ shared_port_restart }}"
    shared_port_timeout: "{{ shared_port_timeout }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
  become: true
  register: __shared_port_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__shared_port_result') }}"
  run_once: true # noqa: run-once[task]
