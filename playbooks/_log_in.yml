---
# Ansible ends a run when a whole batch is down, so the batches are made of the hosts that answer.
- name: Find the hosts that answer
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'members', checked='__poolnet_run') }}"
  any_errors_fatal: false
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: always
  tasks:
    - name: Stop if only the inventory is to be checked
      ansible.builtin.meta: end_play
      when: ansible_run_tags | list == ['none']

    - name: Log in
      poolnet.htcondor._log_in:

    - name: Keep them for the rollout
      ansible.builtin.set_fact:
        __poolnet_reached: "{{ ansible_play_hosts }}"
      delegate_to: "{{ hostvars.localhost.inventory_hostname }}" # as in _preflight.yml
      delegate_facts: true
      run_once: true # noqa: run-once[task]
