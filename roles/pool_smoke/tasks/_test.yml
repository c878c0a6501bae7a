---
- name: Find the servers' daemons
  ansible.builtin.import_tasks: _servers.yml

- name: Call the node's own daemons, its collectors and the servers
  poolnet.htcondor._prove:
    step: node
  become: true

- name: Call the workers
  ansible.builtin.import_tasks: _from_servers.yml

- name: Judge the node's paths
  poolnet.htcondor._prove:
    step: verdict
