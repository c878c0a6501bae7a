---
- name: End the rollout
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'members', checked='__poolnet_run') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Stop if only the inventory is to be checked
      ansible.builtin.meta: end_play
      when: ansible_run_tags | list == ['none']

    - name: List the hosts that were missed
      ansible.builtin.debug:
        msg: "{{ query('poolnet.htcondor._rollout', 'missed', checked='__poolnet_run', reached='__poolnet_reached') }}"
      run_once: true # noqa: run-once[task]

    - name: List the hosts whose firewall rules do not enforce
      ansible.builtin.debug:
        msg: "{{ __poolnet_not_enforcing }}"
      vars:
        __poolnet_not_enforcing: "{{ query('poolnet.htcondor._not_enforcing', '__pool_firewall_result') }}"
      when: __poolnet_not_enforcing | length > 0
      run_once: true # noqa: run-once[task]
