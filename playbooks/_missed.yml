---
- name: End the rollout
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'members', checked='__poolnet_run') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: List the hosts that were missed
      ansible.builtin.debug:
        msg: "{{ query('poolnet.htcondor._rollout', 'missed', checked='__poolnet_run', reached='__poolnet_reached') }}"
      run_once: true # noqa: run-once[task]
