---
argument_specs:
  main:
    short_description: Install the shared port daemon and swap it in
    options:
      shared_port_implementation:
        description: >-
          auto for our daemon where it can serve, python to fail where it cannot, or stock.
        type: str
        default: auto
      shared_port_restart:
        description: >-
          Restart HTCondor where a restart is pending and no job is running. A node with jobs is
          left alone.
        type: bool
        default: false
      shared_port_max_waiting:
        description: The most clients that the daemon holds for busy endpoints.
        type: int
        default: 10000
      shared_port_metrics_file:
        description: >-
          A Prometheus textfile for the daemon to write, in a folder that the condor account can
          write.
        type: str
      poolnet_port:
        description: The pool port. Without it, whichever port HTCondor is set to use on the node.
        type: int
      poolnet_batches:
        description: >-
          The batches of site.yml and remove.yml, as numbers of hosts or shares. Workers go first
          and central managers last. Set it for all hosts.
        type: list
        elements: str
        default: [1, 100%]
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
