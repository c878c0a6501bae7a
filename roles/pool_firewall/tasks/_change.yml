---
- name: Load the rules, and keep them if a new login works
  poolnet.htcondor._change:
    step: firewall
  become: true
  register: __pool_firewall_result

- name: Let a peer's call decide on rules that are in doubt
  poolnet.htcondor._change:
    step: firewall.trial
  become: true
  delegate_to: "{{ __pool_firewall_turn | default(inventory_hostname) }}"
  loop: "{{ __pool_firewall_result.turns | default([]) }}"
  loop_control:
    loop_var: __pool_firewall_turn
