---
argument_specs:
  main:
    short_description: Size ports, backlogs and descriptors for the workload
    options:
      pool_sysctl_reserved_ports:
        description: More ports and ranges that no outbound connection may take.
        type: list
        elements: str
        default: []
      pool_sysctl_overrides:
        description: >-
          Values to use in place of the derived ones, by kernel key or HTCondor setting.
        type: dict
        default: {}
      poolnet_port:
        description: The pool port. Without it, whichever port HTCondor is set to use on the node.
        type: int
      poolnet_running_jobs:
        description: >-
          The most jobs that a submit node runs at once. Without it, HTCondor's MAX_JOBS_RUNNING.
        type: int
      poolnet_pool_size:
        description: >-
          The number of nodes that the pool may grow to. Without it, the number in the inventory.
        type: int
      poolnet_nat_idle_timeout:
        description: >-
          Seconds after which a NAT or a firewall between nodes forgets an idle connection.
        type: int
      poolnet_central_manager_group:
        description: The inventory group of the central managers.
        type: str
        default: central_manager
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
