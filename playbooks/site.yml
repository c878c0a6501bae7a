---
- name: Check the inventory
  hosts: all
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Check every variable and address
      poolnet.htcondor._check:
        playbook: site.yml
        parts: [sysctl, shared_port, collector, firewall, watch, smoke]
      run_once: true # noqa: run-once[task]
      tags: always

- name: Ask each host what would change
  ansible.builtin.import_playbook: _survey.yml

- name: Prepare the central managers
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'collector.provide') }}"
  max_fail_percentage: 0
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Start child collectors and the broker
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
        tasks_from: _provide
      tags: collector

- name: Change the hosts that differ
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'changing') }}"
  serial: "{{ query('poolnet.htcondor._hosts', 'batches') }}"
  max_fail_percentage: 0
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Change and test each host
      ansible.builtin.import_tasks: tasks/_each_host.yml

    # Only a server, rules in doubt or a path that did not answer bring a host this far.
    - name: Tune
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_sysctl
        tasks_from: _change
      tags: sysctl

    - name: Bring the daemon in
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
        tasks_from: _change
      tags: shared_port

    - name: Choose the collectors
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
        tasks_from: _change
      tags: collector

    - name: Guard the pool's ports
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_firewall
        tasks_from: _change
      tags: firewall

    - name: Start the watcher
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_watch
        tasks_from: _change
      tags: watch

    - name: Test handoffs
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _test
      tags: smoke

    # A firewall may not admit the new port, so no choice of tags leaves this out.
    - name: Test handoffs after a restart onto another port
      ansible.builtin.include_role:
        name: poolnet.htcondor.pool_smoke
        tasks_from: _test
        apply:
          tags: always
      when: __shared_port_result.needs_proof | default(false)
      tags: shared_port

- name: Settle the collectors
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'collector.finish', 'collector.settle') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Wait for the workers, and stop what nobody uses
      ansible.builtin.import_role:
        name: poolnet.htcondor.pool_collector
        tasks_from: _settle
      tags: collector

    - name: Bring the daemon in on workers that have left their broker
      ansible.builtin.import_role:
        name: poolnet.htcondor.shared_port
        tasks_from: _change
      tags: shared_port

- name: Test the hosts that did not change
  ansible.builtin.import_playbook: _prove.yml

- name: Sum up
  ansible.builtin.import_playbook: _sum_up.yml
