---
- name: Point the node at its collectors
  poolnet.htcondor._change:
    step: collector.point
  become: true
