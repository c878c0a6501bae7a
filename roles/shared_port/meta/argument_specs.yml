---
# `make docs` writes the options from the collection's meta/variables.yml.
argument_specs:
  main:
    short_description: Install the shared port daemon and swap it in
    version_added: 0.1.0
    description:
      - Installs the daemon, has the master start it in place of the stock one, and checks
        that every daemon still answers. If one does not, stock is swapped back in and the
        host fails.
      - Callers are held for the second in which the port is closed. Later upgrades close
        nothing.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Swap the daemon in, on one host first
        hosts: central_manager:submit:worker
        gather_facts: false
        serial: [1, 100%]
        max_fail_percentage: 0
        vars:
          shared_port_max_waiting: 20000
        roles:
          - poolnet.htcondor.shared_port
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
      poolnet_port:
        description: The pool port. Without it, whichever port HTCondor is set to use on the
          node.
        type: int
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
      pool_collector_ccb:
        description: Give a worker a broker on the central managers, so that its jobs hold
          no port on the submit node. The stock shared port daemon then serves on that worker.
        type: bool
        default: false
      shared_port_allow_unguarded_swap:
        description: Swap a node that has jobs although neither nftables nor iptables can
          hold its callers meanwhile.
        type: bool
        default: false
      shared_port_implementation:
        description: auto for our daemon where it can serve, python to fail where it cannot,
          or stock.
        type: str
        choices:
          - auto
          - python
          - stock
        default: auto
      shared_port_max_waiting:
        description: The most clients that the daemon holds for busy endpoints.
        type: int
        default: 10000
      shared_port_metrics_file:
        description: A Prometheus textfile for the daemon to write, in a folder that the condor
          account can write.
        type: str
      shared_port_restart:
        description: Restart HTCondor where a restart is pending and no job is running. A
          node with jobs is left alone.
        type: bool
        default: false
      shared_port_timeout:
        description: Seconds that a swap, an upgrade or a restart waits for a slow daemon,
          from 10 to 3600.
        type: int
        default: 300
  remove:
    short_description: Go back to the stock daemon
    version_added: 0.1.0
    description:
      - Swaps the stock daemon back in, and deletes our daemon and its settings.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Go back to the stock daemon
        hosts: central_manager:submit:worker
        gather_facts: false
        tasks:
          - name: Remove our daemon
            ansible.builtin.import_role:
              name: poolnet.htcondor.shared_port
              tasks_from: remove
    options:
      poolnet_condor_config:
        description: The absolute path of HTCondor's main configuration file. It chooses among
          several HTCondors on a node. Without it, the file is the one that the running master
          reads.
        type: str
      shared_port_allow_unguarded_swap:
        description: Swap a node that has jobs although neither nftables nor iptables can
          hold its callers meanwhile.
        type: bool
        default: false
      shared_port_restart:
        description: Restart HTCondor where a restart is pending and no job is running. A
          node with jobs is left alone.
        type: bool
        default: false
      shared_port_timeout:
        description: Seconds that a swap, an upgrade or a restart waits for a slow daemon,
          from 10 to 3600.
        type: int
        default: 300
