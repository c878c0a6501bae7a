---
- name: Wait for the workers that move to a broker or from it
  poolnet.htcondor._change:
    step: collector.finish
  become: true

- name: Stop the collectors that nobody uses
  poolnet.htcondor._change:
    step: collector.settle
  become: true
  throttle: 1 # as in _provide.yml
