---
argument_specs:
  main:
    short_description: Prove handoffs along the paths that a pool needs
    options:
      pool_smoke_timeout:
        description: Seconds that a daemon has to answer.
        type: int
        default: 10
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
