---
# One task checks every host of the run, and contacts none.
- name: Check the inventory
  hosts: all
  gather_facts: false
  any_errors_fatal: true
  tags: always
  vars:
    __poolnet_memo: playbook
  tasks:
    - name: Check the variables and the addresses
      poolnet.htcondor._preflight:
        purpose: "{{ __poolnet_purpose | default('other') }}"
      run_once: true # noqa: run-once[task]
