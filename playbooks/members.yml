---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Export the pool's members for runs that see only a part of it
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'members', checked='__poolnet_run') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  run_once: true # noqa: run-once[play]
  tasks:
    - name: List the members from the inventory
      poolnet.htcondor._members:
        pool_firewall_export_folder: "{{ pool_firewall_export_folder | default(omit) }}"
        poolnet_central_manager_group: "{{ poolnet_central_manager_group | default(omit) }}"
        poolnet_submit_group: "{{ poolnet_submit_group | default(omit) }}"
        poolnet_worker_group: "{{ poolnet_worker_group | default(omit) }}"
      register: __poolnet_members

    - name: Write the file
      ansible.builtin.copy:
        dest: "{{ __poolnet_members.path }}"
        content: "{{ __poolnet_members.text }}"
        mode: "0644"
      delegate_to: localhost
      become: false
      vars:
        ansible_become: false
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
