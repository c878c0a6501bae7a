---
# The one home of each variable's meaning, type and default. `make docs` writes the roles' defaults,
# argument specs and READMEs from it, and docs/variables.md.
# `roles` are those that read it, by default the one whose name it begins with. Removal sees only
# those that are `for_removal`, by all its roles or by the one named, and the default of any other.

poolnet_addresses:
  description: >-
    A host's addresses in the pool, IPv4 and IPv6. Without it, ansible_host, else the host's name.
    Set it in the inventory; names are resolved on the controller.
  type: list
  elements: str
  roles: [pool_firewall, pool_health, pool_smoke]
poolnet_batches:
  description: >-
    The batches in which site.yml and remove.yml take the workers that differ, as numbers or shares.
    Submit nodes follow, one and then the same batches, and then central managers one at a time. Set
    it for all hosts.
  type: list
  elements: str
  default: [1, 100%]
poolnet_central_manager_group:
  description: The inventory group of the central managers.
  type: str
  default: central_manager
  roles: [pool_collector, pool_firewall, pool_health, pool_smoke, pool_sysctl, pool_watch,
          shared_port]
  for_removal: pool_collector
poolnet_condor_config:
  description: >-
    The absolute path of HTCondor's main configuration file. It chooses among several HTCondors on a
    node. Without it, the file is the one that the running master reads.
  type: str
  roles: [pool_collector, pool_firewall, pool_health, pool_smoke, pool_sysctl, pool_watch,
          shared_port]
  for_removal: true
poolnet_condor_settings:
  description: >-
    HTCondor settings that a finding prescribes, by name, such as MAX_ACCEPTS_PER_CYCLE. One that
    could end a job is changed only on a node that has none.
  type: dict
  default: {}
  roles: [pool_sysctl]
poolnet_drain_at_once:
  description: >-
    How many workers restart.yml drains at once, after a first alone, as a number or a share. Set
    it for all hosts.
  type: str
  default: "1"
poolnet_drain_timeout:
  description: Seconds that restart.yml and retire.yml wait for a worker's jobs to end.
  type: int
  default: 3600
poolnet_expiry_warning_days:
  description: >-
    How early health and the watcher warn that a certificate, a CA or a token of the daemons will
    expire. With 0 they tell only of one that has.
  type: int
  default: 14
  roles: [pool_health, pool_watch]
poolnet_fail_fast:
  description: >-
    Have a submit node refuse the schedd's calls to a silent peer that holds it up, until that peer
    answers again. It needs nft.
  type: bool
  default: false
  roles: [pool_firewall]
poolnet_inventory_file:
  description: The inventory that discover.yml writes, on the controller.
  type: str
  default: pool-inventory.yml
  roles: []
poolnet_log_in:
  description: >-
    With false, Ansible never logs in to this worker, which is only admitted and probed. Without it,
    that holds for a host whose connection is WinRM or PSRP, or whose shell is Windows's.
  type: bool
  roles: [pool_firewall, pool_health, pool_smoke]
poolnet_members_file:
  description: >-
    The file on the controller that members.yml exported. The rules, the tuning and the collectors
    then take the pool's members from it, so the inventory may hold any part of the pool.
  type: str
  roles: [pool_collector, pool_firewall, pool_sysctl, pool_watch]
poolnet_monitor_networks:
  description: >-
    Addresses, names and networks outside the pool that may reach the collectors, and no other host.
  type: list
  elements: str
  default: []
  roles: [pool_firewall]
poolnet_nat_idle_timeout:
  description: Seconds after which a NAT or a firewall between nodes forgets an idle connection.
  type: int
  roles: [pool_health, pool_sysctl]
poolnet_pool_size:
  description: >-
    The number of nodes that the pool may grow to. Without it, the number in the inventory.
  type: int
  roles: [pool_collector, pool_sysctl, pool_watch]
poolnet_port:
  description: The pool port. Without it, whichever port HTCondor is set to use on the node.
  type: int
  roles: [pool_firewall, pool_sysctl, pool_watch,
          shared_port]
poolnet_retire_evict:
  description: Have retire.yml evict the jobs that outlast poolnet_drain_timeout.
  type: bool
  default: false
poolnet_retire_hosts:
  description: The workers that retire.yml takes out, each by its name in the inventory.
  type: list
  elements: str
  default: []
poolnet_running_jobs:
  description: >-
    The most jobs that a submit node runs at once. Without it, HTCondor's MAX_JOBS_RUNNING.
  type: int
  roles: [pool_sysctl]
poolnet_submit_group:
  description: The inventory group of the submit nodes.
  type: str
  default: submit
  roles: [pool_collector, pool_firewall, pool_health, pool_smoke, pool_sysctl, pool_watch,
          shared_port]
  for_removal: pool_collector
poolnet_trusted_networks:
  description: >-
    Addresses, names and networks outside the pool that may reach the pool port. A network may have a
    prefix, a netmask or a wildcard mask.
  type: list
  elements: str
  default: []
  roles: [pool_firewall]
poolnet_worker_group:
  description: The inventory group of the workers.
  type: str
  default: worker
  roles: [pool_collector, pool_firewall, pool_health, pool_smoke, pool_sysctl, pool_watch,
          shared_port]
  for_removal: pool_collector
pool_collector_ad_lifetime:
  description: >-
    Seconds for which a collector keeps an ad, at least twice the longest time between updates.
    Without it, HTCondor's CLASSAD_LIFETIME.
  type: int
pool_collector_ccb:
  description: >-
    Give a worker a broker on the central managers, so that its jobs hold no port on the submit
    node. The stock shared port daemon then serves on that worker.
  type: bool
  default: false
  roles: [pool_collector, shared_port]
pool_collector_children:
  description: >-
    How many child collectors take the workers' updates on each central manager, up to 64. Set it
    for all hosts, or for the central managers.
  type: int
  default: 0
pool_collector_query_workers:
  description: >-
    How many queries a collector serves at once, as far as the node's memory allows. Without it,
    HTCondor's COLLECTOR_QUERY_WORKERS.
  type: int
pool_collector_update_interval:
  description: Seconds between a node's updates to its collectors. Without it, HTCondor's own.
  type: int
pool_firewall_action:
  description: >-
    What others get. drop and reject enforce. admit lets the pool in, refuses nobody and records the
    other callers; observe only records. Without it, a host that enforces goes on, and any other
    admits.
  type: str
  choices: [drop, reject, admit, observe]
pool_firewall_allow_cut_off:
  description: >-
    Apply or remove rules even though that shuts out a known caller, or many of the peers.
  type: bool
  default: false
  for_removal: true
pool_firewall_backend:
  description: The firewall to add the rules to. auto takes the one that the node uses.
  type: str
  choices: [auto, firewalld, ufw, nftables, iptables, iptables-legacy]
  default: auto
pool_firewall_chain:
  description: >-
    An nftables chain of yours that must admit the pool too, such as inet filter input. One that
    plainly drops the pool is found without it.
  type: str
pool_firewall_collector_udp:
  description: Admit the pool, and nobody else, to the collector's UDP port, for a view collector.
  type: bool
  default: false
pool_firewall_export_folder:
  description: Where on the controller flows.yml and members.yml write their files.
  type: str
  default: .
  roles: []
pool_firewall_ha_ports:
  description: >-
    TCP ports and ranges that central managers open to one another alone, for HAD and replication.
  type: list
  elements: str
  default: []
pool_firewall_inbound_ports:
  description: Your IN_LOWPORT to IN_HIGHPORT range, opened to the same peers as the pool port.
  type: list
  elements: str
  default: []
pool_firewall_let_go:
  description: >-
    Addresses and networks that the rules may shut out, though they call the pool, and patterns of
    FLOCK_FROM such as *.example.org.
  type: list
  elements: str
  default: []
pool_firewall_mpi_ports:
  description: TCP ports and ranges that workers open to one another alone.
  type: list
  elements: str
  default: []
pool_firewall_rollback_seconds:
  description: >-
    How long a node waits for the controller's new connection before it undoes a change of rules.
  type: int
  default: 120
  for_removal: true
pool_firewall_submit_networks:
  description: Networks to admit as submit nodes, such as those that flock to this pool.
  type: list
  elements: str
  default: []
pool_firewall_worker_networks:
  description: >-
    Networks to admit as workers, such as cloud and CCB workers, or a pool that jobs flock to.
  type: list
  elements: str
  default: []
pool_health_accept:
  description: >-
    Findings that count toward no verdict or alert. Each has a reason, an id, and any hosts, start
    and end. Without an id it is a maintenance window. Set it for all hosts.
  type: list
  elements: raw
  default: []
  roles: [pool_health, pool_watch]
pool_health_fail_on:
  description: The mildest verdict at which the run fails. Set it for all hosts.
  type: str
  choices: [unknown, warning, critical, never]
  default: warning
pool_health_job:
  description: >-
    A job's id, in quotes, such as "123.4". The report then tells its attempts, and why it started
    again. Set it for all hosts.
  type: str
pool_health_metrics_file:
  description: >-
    A Prometheus textfile that health.yml writes on the controller, with the verdict, the findings
    and the headroom. Set it for all hosts.
  type: str
pool_health_report_folder:
  description: Where on the controller health.yml writes its report, and remove.yml the incidents.
  type: str
  default: .
  roles: [pool_health, pool_watch]
  for_removal: pool_watch
pool_health_sample:
  description: >-
    How many workers health.yml checks, as a number or a share, drawn afresh for each run. Submit
    nodes and central managers are always checked. Set it for all hosts.
  type: str
  default: 100%
  roles: []
pool_health_since:
  description: >-
    Where the report begins: a duration such as 90s, 2h or 7d; a time such as "05:30" or yesterday;
    a date; ISO 8601; or all. By default it has ten minutes of logs and a day of incidents.
  type: str
  default: 10m
pool_health_source:
  description: >-
    With collector, the workers are reported from the summaries that their watchers publish, and
    Ansible logs in only to the submit nodes and central managers. Set it for all hosts.
  type: str
  choices: [ssh, collector]
  default: ssh
pool_health_until:
  description: Where the logs and incidents of the report end, written as pool_health_since is.
  type: str
pool_smoke_job_commands:
  description: More submit commands for the test job, such as accounting_group.
  type: dict
  default: {}
pool_smoke_job_submit_node:
  description: The host from which the test job is submitted. Without it, the first submit node.
  type: str
pool_smoke_job_timeout:
  description: Seconds that the test jobs have to be matched and to end.
  type: int
  default: 300
pool_smoke_job_user:
  description: >-
    An account on the submit node. With it, smoke.yml ends by running a tiny job as that user on
    each worker of the run, 500 at most. Choose them with --limit. Set it for all hosts.
  type: str
pool_smoke_timeout:
  description: Seconds that a daemon has to answer.
  type: int
  default: 10
  roles: [pool_firewall, pool_health, pool_smoke]
pool_sysctl_free_outbound_ports:
  description: >-
    Free outbound connections from your LOWPORT and HIGHPORT, and keep that range for inbound ones.
  type: bool
  default: false
pool_sysctl_overrides:
  description: Values to use in place of the derived ones, by kernel key or HTCondor setting.
  type: dict
  default: {}
pool_sysctl_reserved_ports:
  description: More ports and ranges that no outbound connection may take.
  type: list
  elements: str
  default: []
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
  description: The size of a node's record. The attempts of jobs that ran well give way first.
  type: int
  default: 50
pool_watch_metrics_file:
  description: A Prometheus textfile for the watcher to write, in a folder that exists.
  type: str
pool_watch_needs:
  description: >-
    What jobs need from a worker, up to 20: host:port, a URL, or a mapping with such a service and
    any proxy and jobs.
  type: list
  elements: raw
  default: []
pool_watch_probes:
  description: >-
    With false, the watcher does not probe its paths. It then sees a fault only while HTCondor uses
    the path.
  type: bool
  default: true
shared_port_allow_unguarded_swap:
  description: >-
    Swap a node that has jobs although neither nftables nor iptables can hold its callers meanwhile.
  type: bool
  default: false
  for_removal: true
shared_port_implementation:
  description: auto for our daemon where it can serve, python to fail where it cannot, or stock.
  type: str
  choices: [auto, python, stock]
  default: auto
shared_port_max_waiting:
  description: The most clients that the daemon holds for busy endpoints.
  type: int
  default: 10000
shared_port_metrics_file:
  description: >-
    A Prometheus textfile for the daemon to write, in a folder that the condor account can write.
  type: str
shared_port_restart:
  description: >-
    Restart HTCondor where a restart is pending and no job is running. A node with jobs is left
    alone.
  type: bool
  default: false
  for_removal: true
shared_port_timeout:
  description: >-
    Seconds that a swap, an upgrade or a restart waits for a slow daemon, from 10 to 3600.
  type: int
  default: 300
  for_removal: true
