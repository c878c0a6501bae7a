---
- name: Start the collectors that the workers are to use
  poolnet.htcondor._change:
    step: collector.provide
  become: true
  # Two collectors that reread their settings together block each other for 20 s.
  throttle: 1
