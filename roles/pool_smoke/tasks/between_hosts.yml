---
- name: Learn the addresses of the servers outside this batch
  poolnet.htcondor.handoff:
    timeout: "{{ __pool_smoke_paths.timeout }}"
  become: true
  delegate_to: "{{ item }}"
  loop: "{{ __pool_smoke_paths.servers | default([]) | reject('in', ansible_play_batch) | list }}"
  run_once: true # noqa: run-once[task]
  ignore_unreachable: true
  failed_when: false # The probes below judge them.
  register: __pool_smoke_visited

- name: List the paths between hosts
  poolnet.htcondor._paths:
    visited: "{{ __pool_smoke_visited.results | default([]) }}"
  run_once: true # noqa: run-once[task]
  register: __pool_smoke_paths

- name: Probe each collector and schedd from the node
  poolnet.htcondor.handoff:
    peers: "{{ __pool_smoke_paths.to_servers }}"
    timeout: "{{ __pool_smoke_paths.timeout }}"
  become: true
  register: __pool_smoke_outbound
  when:
    - __pool_smoke_local is not skipped
    - __pool_smoke_paths.to_servers | length > 0

- name: Probe the workers from each submit node and central manager
  poolnet.htcondor.handoff:
    peers: "{{ __pool_smoke_paths.to_workers }}"
    timeout: "{{ __pool_smoke_paths.timeout }}"
  become: true
  delegate_to: "{{ item }}"
  loop: "{{ __pool_smoke_paths.servers | default([]) }}"
  run_once: true # noqa: run-once[task]
  ignore_unreachable: true
  register: __pool_smoke_inbound
  when: __pool_smoke_paths.to_workers | length > 0

- name: Say which paths were not tested
  ansible.builtin.debug:
    msg: "{{ __pool_smoke_untested }}"
  vars:
    __pool_smoke_from_servers: "{{ __pool_smoke_inbound.results | default([]) }}"
    __pool_smoke_untested: >-
      {{ (__pool_smoke_from_servers | map(attribute='unchecked', default=[]) | flatten
          + __pool_smoke_outbound.unchecked | default([])
          + __pool_smoke_from_servers | selectattr('unreachable', 'defined') | map(attribute='item')
            | map('regex_replace', '$', ' could not be reached to probe the workers.') | list)
         | unique }}
  run_once: true # noqa: run-once[task]
  when: __pool_smoke_untested | length > 0
