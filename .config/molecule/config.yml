---
prerun: false
dependency:
  name: galaxy
  enabled: false
ansible:
  cfg:
    defaults:
      internal_poll_interval: 0.05 # as in molecule/lab/ansible.cfg
  env:
    ANSIBLE_INJECT_FACT_VARS: "false"
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/.lab/${POOLNET_LAB_NAME:-lab}/hosts.ini
  playbooks:
    create: ../base/create.yml
    destroy: ../base/destroy.yml
    side_effect: ../base/busy.yml
    converge: ../../site.yml
verifier:
  name: testinfra
  options:
    exitfirst: true
    v: true
    tb: short
    durations: "5"
