---
- name: Check the inventory
  ansible.builtin.import_playbook: _preflight.yml

- name: Export the pool's flows for the network team
  hosts: "{{ lookup('poolnet.htcondor._rollout', 'members', checked='__poolnet_run') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  run_once: true # noqa: run-once[play]
  tasks:
    - name: Work out the flows from the inventory
      poolnet.htcondor._flow_table:
        pool_firewall_export_folder: "{{ pool_firewall_export_folder | default(omit) }}"
        poolnet_central_manager_group: "{{ poolnet_central_manager_group | default(omit) }}"
        poolnet_submit_group: "{{ poolnet_submit_group | default(omit) }}"
        poolnet_worker_group: "{{ poolnet_worker_group | default(omit) }}"
      register: __poolnet_flows

    - name: Write the tables
      ansible.builtin.copy:
        dest: "{{ item.key }}"
        content: "{{ item.value }}"
        mode: "0644"
      delegate_to: localhost
      become: false
      vars:
        ansible_become: false
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
      loop: "{{ __poolnet_flows.files | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
