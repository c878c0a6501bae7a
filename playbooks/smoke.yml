---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable and address
      poolnet.htcondor._check:
        playbook: smoke.yml
        parts: [smoke]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Prove handoffs along the paths that the pool needs
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'pool') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _test
      tags: smoke

- name: Run a real job on each worker, if a user is named for it
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'test_job') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Run the test job
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _job
      tags: smoke

- name: Sum up
  ansible.builtin.import_playbook: _sum_up.yml
