---
# `make docs` writes the options from the collection's meta/variables.yml.
argument_specs:
  main:
    short_description: Spread the collector's load, and give workers a broker
    version_added: 0.2.0
    description:
      - Runs child collectors and a CCB broker on the central managers, points the workers
        at them, and sets query workers and the ads' lifetimes. It changes nothing until one
        of its variables is set. Give it the central managers and the workers in one batch.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Spread the workers over two child collectors
        hosts: central_manager:submit:worker
        gather_facts: false
        vars:
          pool_collector_children: 2
        roles:
          - poolnet.htcondor.pool_collector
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
      poolnet_members_file:
        description: The file on the controller that members.yml exported. The rules, the
          tuning and the collectors then take the pool's members from it, so the inventory
          may hold any part of the pool.
        type: str
      poolnet_pool_size:
        description: The number of nodes that the pool may grow to. Without it, the number
          in the inventory.
        type: int
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
      pool_collector_ad_lifetime:
        description: Seconds for which a collector keeps an ad, at least twice the longest
          time between updates. Without it, HTCondor's CLASSAD_LIFETIME.
        type: int
      pool_collector_ccb:
        description: Give a worker a broker on the central managers, so that its jobs hold
          no port on the submit node. The stock shared port daemon then serves on that worker.
        type: bool
        default: false
      pool_collector_children:
        description: How many child collectors take the workers' updates on each central manager,
          up to 64. Set it for all hosts, or for the central managers.
        type: int
        default: 0
      pool_collector_query_workers:
        description: How many queries a collector serves at once, as far as the node's memory
          allows. Without it, HTCondor's COLLECTOR_QUERY_WORKERS.
        type: int
      pool_collector_update_interval:
        description: Seconds between a node's updates to its collectors. Without it, HTCondor's
          own.
        type: int
  remove:
    short_description: Go back to the top collectors alone
    version_added: 0.2.0
    description:
      - Points the workers at the top collectors, and then stops the children and the broker.
        One that a worker may still be using is kept, and named.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Go back to the top collectors alone
        hosts: central_manager:submit:worker
        gather_facts: false
        tasks:
          - name: Remove the children and the broker
            ansible.builtin.import_role:
              name: poolnet.htcondor.pool_collector
              tasks_from: remove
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
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
