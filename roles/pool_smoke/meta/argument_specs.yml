---
argument_specs:
  main:
    short_description: Prove handoffs along the paths that a pool needs
    version_added: 0.1.0
    description:
      - >-
        Probes each node's own daemons, each collector and schedd from each node, and each startd
        from each submit node and central manager.
      - It changes nothing, and works with the stock daemon too.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Prove that the pool's daemons reach one another
        hosts: central_manager:submit:worker
        gather_facts: false
        vars:
          pool_smoke_timeout: 5
        roles:
          - poolnet.htcondor.pool_smoke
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
