---
- name: Test the hosts that did not change
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'unproved') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Call the workers from the servers
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _from_servers
      tags: smoke

    - name: Pass those whose every path answered
      poolnet.htcondor._prove:
        step: surveyed
      run_once: true # noqa: run-once[task]
      tags: smoke

- name: Test again where a path did not answer
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'unproved') }}"
  any_errors_fatal: false
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _test
      tags: smoke
