---
# A host that the rollout would refuse halfway is refused here, with nothing changed on it.
- name: Find the hosts that cannot be changed safely
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'hosts', checked='__poolnet_run', reached='__poolnet_reached') }}"
  any_errors_fatal: false
  gather_facts: false
  strategy: ansible.builtin.linear
  tags: shared_port
  vars:
    __poolnet_checked: true
  tasks:
    - name: Try the change in check mode
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
        tasks_from: _survey
      when: not ansible_check_mode

    - name: Keep the others for the rollout
      ansible.builtin.set_fact:
        __poolnet_reached: >-
          {{ hostvars.localhost.__poolnet_reached | difference(ansible_play_hosts_all | difference(ansible_play_hosts)) }}
      delegate_to: "{{ hostvars.localhost.inventory_hostname }}" # as in _preflight.yml
      delegate_facts: true
      run_once: true # noqa: run-once[task]
