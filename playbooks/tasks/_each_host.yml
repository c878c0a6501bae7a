---
# Each task costs the controller a process for each host, and in a large batch a new login too.
- name: Take each host through its steps
  poolnet.htcondor._change:
    step: all
  become: true
  tags: always
- name: Call the workers from the servers
  ansible.builtin.import_role:
    name: poolnet.htcondor.pool_smoke
    tasks_from: _from_servers
  tags: smoke
- name: Pass those whose every path answered
  poolnet.htcondor._prove:
    step: surveyed
  run_once: true # noqa: run-once[task]
  tags: smoke
- name: Let the hosts go that are done
  ansible.builtin.meta: end_host
  when: lookup('poolnet.htcondor._hosts', 'is_done')
  tags: always
