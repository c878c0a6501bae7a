---
# `make docs` writes the options from the collection's meta/variables.yml.
argument_specs:
  main:
    short_description: Keep a record of the pool's network faults
    version_added: 0.3.0
    description:
      - Installs C(poolnet-health), and runs it as a service that records each fault with
        its times, peers and jobs. On a worker it adds one C(STARTD_CRON) job, which puts
        the node's summary in its ads. It works on a stock pool too. It also checks what jobs
        need, and can keep new jobs off a worker on which they would fail.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Watch the pool, with metrics for the node exporter
        hosts: central_manager:submit:worker
        gather_facts: false
        vars:
          pool_watch_metrics_file: /var/lib/prometheus/node-exporter/poolnet-watch.prom
        roles:
          - poolnet.htcondor.pool_watch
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
      poolnet_expiry_warning_days:
        description: How early health and the watcher warn that a certificate, a CA or a token
          of the daemons will expire. With 0 they tell only of one that has.
        type: int
        default: 14
      poolnet_members_file:
        description: The file on the controller that members.yml exported. The rules, the
          tuning and the collectors then take the pool's members from it, so the inventory
          may hold any part of the pool.
        type: str
      poolnet_pool_size:
        description: The number of nodes that the pool may grow to. Without it, the number
          in the inventory.
        type: int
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
      pool_health_accept:
        description: Findings that count toward no verdict or alert. Each has a reason, an
          id, and any hosts, start and end. Without an id it is a maintenance window. Set
          it for all hosts.
        type: list
        elements: raw
        default: []
      pool_health_report_folder:
        description: Where on the controller health.yml writes its report, and remove.yml
          the incidents.
        type: str
        default: .
      pool_watch_enabled:
        description: With false, the watcher is not installed, or is removed with its record.
        type: bool
        default: true
      pool_watch_gate:
        description: With true, a worker refuses the new jobs that would fail there.
        type: bool
        default: false
      pool_watch_keep_days:
        description: For how many days of watching a node keeps an incident.
        type: int
        default: 92
      pool_watch_max_megabytes:
        description: The size of a node's record. The attempts of jobs that ran well give
          way first.
        type: int
        default: 50
      pool_watch_metrics_file:
        description: A Prometheus textfile for the watcher to write, in a folder that exists.
        type: str
      pool_watch_needs:
        description: 'What jobs need from a worker, up to 20: host:port, a URL, or a mapping
          with such a service and any proxy and jobs.'
        type: list
        elements: raw
        default: []
      pool_watch_probes:
        description: With false, the watcher does not probe its paths. It then sees a fault
          only while HTCondor uses the path.
        type: bool
        default: true
  remove:
    short_description: Remove the watcher and its record
    version_added: 0.3.0
    description:
      - Stops the service, and deletes the program, the C(STARTD_CRON) job and the record.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Stop watching
        hosts: central_manager:submit:worker
        gather_facts: false
        tasks:
          - name: Remove the watcher
            ansible.builtin.import_role:
              name: poolnet.htcondor.pool_watch
              tasks_from: remove
    options:
      poolnet_condor_config:
        description: The absolute path of HTCondor's main configuration file. It chooses among
          several HTCondors on a node. Without it, the file is the one that the running master
          reads.
        type: str
      pool_health_report_folder:
        description: Where on the controller health.yml writes its report, and remove.yml
          the incidents.
        type: str
        default: .
