---
- name: Survey the pool
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'pool') }}"
  any_errors_fatal: false # Some host is always down.
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Find the servers' daemons, for each host to call
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _servers
      tags: smoke

    - name: Ask what would change, and test handoffs where nothing would
      poolnet.htcondor._survey:
      become: true
      tags: always
