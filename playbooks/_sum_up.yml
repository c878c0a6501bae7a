---
- name: Sum up
  hosts: "{{ lookup('poolnet.htcondor._hosts', 'pool') }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Print the summary
      poolnet.htcondor._sum_up:
        playbook: true
      run_once: true # noqa: run-once[task]
      tags: always
