---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: variables
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Put the earlier tuning back
  poolnet.htcondor._pool_sysctl:
    state: absent
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
  become: true
  register: __pool_sysctl_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_sysctl_result') }}"
  run_once: true # noqa: run-once[task]
