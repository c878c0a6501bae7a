---
- name: Tune for the workload
  poolnet.htcondor._pool_sysctl:
    state: present
  become: true
  register: __pool_sysctl_result

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ query('poolnet.htcondor._story', '__pool_sysctl_result') }}"
  run_once: true # noqa: run-once[task]
