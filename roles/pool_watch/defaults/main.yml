---
# `make docs` writes this from the collection's meta/variables.yml.

# The inventory group of the central managers.
poolnet_central_manager_group: central_manager # noqa: var-naming[no-role-prefix]

# The absolute path of HTCondor's main configuration file. It chooses among several HTCondors on a
# node. Without it, the file is the one that the running master reads.
# poolnet_condor_config:

# How early health and the watcher warn that a certificate, a CA or a token of the daemons will
# expire. With 0 they tell only of one that has.
poolnet_expiry_warning_days: 14 # noqa: var-naming[no-role-prefix]

# The file on the controller that members.yml exported. The rules, the tuning and the collectors
# then take the pool's members from it, so the inventory may hold any part of the pool.
# poolnet_members_file:

# The number of nodes that the pool may grow to. Without it, the number in the inventory.
# poolnet_pool_size:

# The pool port. Without it, whichever port HTCondor is set to use on the node.
# poolnet_port:

# The inventory group of the submit nodes.
poolnet_submit_group: submit # noqa: var-naming[no-role-prefix]

# The inventory group of the workers.
poolnet_worker_group: worker # noqa: var-naming[no-role-prefix]

# Findings that count toward no verdict or alert. Each has a reason, an id, and any hosts, start and
# end. Without an id it is a maintenance window. Set it for all hosts.
pool_health_accept: [] # noqa: var-naming[no-role-prefix]

# Where on the controller health.yml writes its report, and remove.yml the incidents.
pool_health_report_folder: . # noqa: var-naming[no-role-prefix]

# With false, the watcher is not installed, or is removed with its record.
pool_watch_enabled: true

# With true, a worker refuses the new jobs that would fail there.
pool_watch_gate: false

# For how many days of watching a node keeps an incident.
pool_watch_keep_days: 92

# The size of a node's record. The attempts of jobs that ran well give way first.
pool_watch_max_megabytes: 50

# A Prometheus textfile for the watcher to write, in a folder that exists.
# pool_watch_metrics_file:

# What jobs need from a worker, up to 20: host:port, a URL, or a mapping with such a service and any
# proxy and jobs.
pool_watch_needs: []

# With false, the watcher does not probe its paths. It then sees a fault only while HTCondor uses
# the path.
pool_watch_probes: true
