---
- name: Set the limits, and watch the jobs
  poolnet.htcondor._change:
    step: sysctl
  become: true
