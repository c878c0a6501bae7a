---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable and address
      poolnet.htcondor._check:
        playbook: restart.yml
        parts: [drain, smoke]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Ask each host what would change
  ansible.builtin.import_playbook: _survey.yml

- name: Restart the workers on which a restart is pending
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'changing') }}"
  serial: "{{ query('poolnet.htcondor._hosts', 'batches') }}"
  max_fail_percentage: 0
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Let the worker's jobs end, and restart it
      poolnet.htcondor._change:
        step: drain
      become: true

    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _test
      tags: smoke

- name: Test the hosts that did not change
  ansible.builtin.import_playbook: _prove.yml

- name: Sum up
  ansible.builtin.import_playbook: _sum_up.yml
