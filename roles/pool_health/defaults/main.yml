---
# `make docs` writes this from the collection's meta/variables.yml.

# A host's addresses in the pool, IPv4 and IPv6. Without it, ansible_host, else the host's name. Set
# it in the inventory; names are resolved on the controller.
# poolnet_addresses:

# The inventory group of the central managers.
poolnet_central_manager_group: central_manager # noqa: var-naming[no-role-prefix]

# The absolute path of HTCondor's main configuration file. It chooses among several HTCondors on a
# node. Without it, the file is the one that the running master reads.
# poolnet_condor_config:

# How early health and the watcher warn that a certificate, a CA or a token of the daemons will
# expire. With 0 they tell only of one that has.
poolnet_expiry_warning_days: 14 # noqa: var-naming[no-role-prefix]

# With false, Ansible never logs in to this worker, which is only admitted and probed. Without it,
# that holds for a host whose connection is WinRM or PSRP, or whose shell is Windows's.
# poolnet_log_in:

# Seconds after which a NAT or a firewall between nodes forgets an idle connection.
# poolnet_nat_idle_timeout:

# The inventory group of the submit nodes.
poolnet_submit_group: submit # noqa: var-naming[no-role-prefix]

# The inventory group of the workers.
poolnet_worker_group: worker # noqa: var-naming[no-role-prefix]

# Findings that count toward no verdict or alert. Each has a reason, an id, and any hosts, start and
# end. Without an id it is a maintenance window. Set it for all hosts.
pool_health_accept: []

# The mildest verdict at which the run fails. Set it for all hosts.
pool_health_fail_on: warning

# A job's id, in quotes, such as "123.4". The report then tells its attempts, and why it started
# again. Set it for all hosts.
# pool_health_job:

# A Prometheus textfile that health.yml writes on the controller, with the verdict, the findings and
# the headroom. Set it for all hosts.
# pool_health_metrics_file:

# Where on the controller health.yml writes its report, and remove.yml the incidents.
pool_health_report_folder: .

# Where the report begins: a duration such as 90s, 2h or 7d; a time such as "05:30" or yesterday; a
# date; ISO 8601; or all. By default it has ten minutes of logs and a day of incidents.
pool_health_since: 10m

# With collector, the workers are reported from the summaries that their watchers publish, and
# Ansible logs in only to the submit nodes and central managers. Set it for all hosts.
pool_health_source: ssh

# Where the logs and incidents of the report end, written as pool_health_since is.
# pool_health_until:

# Seconds that a daemon has to answer.
pool_smoke_timeout: 10 # noqa: var-naming[no-role-prefix]
