---
- name: Go back to the stock daemon
  poolnet.htcondor._shared_port:
    state: absent
  become: true
  register: __shared_port_result

- name: Say what needs attention
  ansible.builtin.debug:
    msg: "{{ __shared_port_result.notes }}"
  when: __shared_port_result.notes | length > 0
