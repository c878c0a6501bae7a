---
# `make docs` writes the options from the collection's meta/variables.yml.
argument_specs:
  main:
    short_description: Size ports, backlogs and descriptors for the workload
    version_added: 0.1.0
    description:
      - Derives the port range, backlogs and descriptor limits from the workload, and reserves
        the pool's ports. It writes kernel keys and HTCondor settings, and reports a restart
        that is pending.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Tune for a pool that will grow
        hosts: central_manager:submit:worker
        gather_facts: false
        vars:
          poolnet_pool_size: 500
          poolnet_running_jobs: 5000
        roles:
          - poolnet.htcondor.pool_sysctl
    options:
      poolnet_central_manager_group:
        description: The inventory group of the central managers.
        type: str
        default: central_manager
      poolnet_condor_config:
        description: The absolute path of HTCondor's main configuration file. It chooses among
          several HTCondors on a node. Without it, the file is the one that the running master
          reads.
        type: str
      poolnet_condor_settings:
        description: HTCondor settings that a finding prescribes, by name, such as MAX_ACCEPTS_PER_CYCLE.
          One that could end a job is changed only on a node that has none.
        type: dict
        default: {}
      poolnet_members_file:
        description: The file on the controller that members.yml exported. The rules, the
          tuning and the collectors then take the pool's members from it, so the inventory
          may hold any part of the pool.
        type: str
      poolnet_nat_idle_timeout:
        description: Seconds after which a NAT or a firewall between nodes forgets an idle
          connection.
        type: int
      poolnet_pool_size:
        description: The number of nodes that the pool may grow to. Without it, the number
          in the inventory.
        type: int
      poolnet_port:
        description: The pool port. Without it, whichever port HTCondor is set to use on the
          node.
        type: int
      poolnet_running_jobs:
        description: The most jobs that a submit node runs at once. Without it, HTCondor's
          MAX_JOBS_RUNNING.
        type: int
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
      pool_sysctl_free_outbound_ports:
        description: Free outbound connections from your LOWPORT and HIGHPORT, and keep that
          range for inbound ones.
        type: bool
        default: false
      pool_sysctl_overrides:
        description: Values to use in place of the derived ones, by kernel key or HTCondor
          setting.
        type: dict
        default: {}
      pool_sysctl_reserved_ports:
        description: More ports and ranges that no outbound connection may take.
        type: list
        elements: str
        default: []
  remove:
    short_description: Put the earlier tuning back
    version_added: 0.1.0
    description:
      - Restores each kernel key to the value that it had when the role first changed it,
        and deletes the role's files.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Undo the tuning
        hosts: central_manager:submit:worker
        gather_facts: false
        tasks:
          - name: Remove our tuning
            ansible.builtin.import_role:
              name: poolnet.htcondor.pool_sysctl
              tasks_from: remove
    options:
      poolnet_condor_config:
        description: The absolute path of HTCondor's main configuration file. It chooses among
          several HTCondors on a node. Without it, the file is the one that the running master
          reads.
        type: str
