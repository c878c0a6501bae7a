---
# `make docs` writes the options from the collection's meta/variables.yml.
argument_specs:
  main:
    short_description: Diagnose every host and the paths between them, and write one report
    version_added: 0.1.0
    description:
      - Runs M(poolnet.htcondor.health) on each host, probes the paths between hosts, and
        writes C(pool-health.html) and C(pool-health.json) on the controller.
      - It changes nothing on a node, and works with the stock daemon too. A host that cannot
        be reached is a finding.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Report on the last two hours, and fail on nothing
        hosts: central_manager:submit:worker
        gather_facts: false
        vars:
          pool_health_since: 2h
          pool_health_fail_on: never
        roles:
          - poolnet.htcondor.pool_health
    options:
      poolnet_addresses:
        description: A host's addresses in the pool, IPv4 and IPv6. Without it, ansible_host,
          else the host's name. Set it in the inventory; names are resolved on the controller.
        type: list
        elements: str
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
      poolnet_log_in:
        description: With false, Ansible never logs in to this worker, which is only admitted
          and probed. Without it, that holds for a host whose connection is WinRM or PSRP,
          or whose shell is Windows's.
        type: bool
      poolnet_nat_idle_timeout:
        description: Seconds after which a NAT or a firewall between nodes forgets an idle
          connection.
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
      pool_health_fail_on:
        description: The mildest verdict at which the run fails. Set it for all hosts.
        type: str
        choices:
          - unknown
          - warning
          - critical
          - never
        default: warning
      pool_health_job:
        description: A job's id, in quotes, such as "123.4". The report then tells its attempts,
          and why it started again. Set it for all hosts.
        type: str
      pool_health_metrics_file:
        description: A Prometheus textfile that health.yml writes on the controller, with
          the verdict, the findings and the headroom. Set it for all hosts.
        type: str
      pool_health_report_folder:
        description: Where on the controller health.yml writes its report, and remove.yml
          the incidents.
        type: str
        default: .
      pool_health_since:
        description: 'Where the report begins: a duration such as 90s, 2h or 7d; a time such
          as "05:30" or yesterday; a date; ISO 8601; or all. By default it has ten minutes
          of logs and a day of incidents.'
        type: str
        default: 10m
      pool_health_source:
        description: With collector, the workers are reported from the summaries that their
          watchers publish, and Ansible logs in only to the submit nodes and central managers.
          Set it for all hosts.
        type: str
        choices:
          - ssh
          - collector
        default: ssh
      pool_health_until:
        description: Where the logs and incidents of the report end, written as pool_health_since
          is.
        type: str
      pool_smoke_timeout:
        description: Seconds that a daemon has to answer.
        type: int
        default: 10
