---
- name: Swap the daemon, test it, and watch the jobs
  poolnet.htcondor._change:
    step: shared_port
  become: true
  register: __shared_port_result
