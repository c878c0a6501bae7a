---
- name: Check the variables
  poolnet.htcondor._check_input:
    needs: variables
  run_once: true # noqa: run-once[task]
  when: __poolnet_checked is not defined

- name: Take our firewall rules out
  poolnet.htcondor._pool_firewall:
    state: absent
    pool_firewall_allow_cut_off: "{{ pool_firewall_allow_cut_off }}"
    pool_firewall_rollback_seconds: "{{ pool_firewall_rollback_seconds }}"
    poolnet_condor_config: "{{ poolnet_condor_config | default(omit) }}"
  become: true
  register: __pool_firewall_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._summary', '__pool_firewall_result') }}"
  run_once: true # noqa: run-once[task]
