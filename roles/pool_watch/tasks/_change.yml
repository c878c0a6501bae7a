---
- name: Install or remove the service, and watch the jobs
  poolnet.htcondor._change:
    step: watch
  become: true
