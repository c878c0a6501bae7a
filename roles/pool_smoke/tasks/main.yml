---
- name: Test handoffs
  when: not ansible_check_mode
  block:
    - name: List the submit nodes and central managers
      poolnet.htcondor._paths:
      run_once: true # noqa: run-once[task]
      register: __pool_smoke_paths

    # The shared_port role has said of a staged node that it was not tested.
    - name: Probe the node's own daemons
      poolnet.htcondor.handoff:
        timeout: "{{ __pool_smoke_paths.timeout }}"
      become: true
      register: __pool_smoke_local
      when: not __shared_port_result.staged | default(false)

    - name: Probe between hosts
      ansible.builtin.import_tasks: between_hosts.yml
