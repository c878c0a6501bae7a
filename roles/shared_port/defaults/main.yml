---
# `make docs` writes this from the collection's meta/variables.yml.

# The inventory group of the central managers.
poolnet_central_manager_group: central_manager # noqa: var-naming[no-role-prefix]

# The absolute path of HTCondor's main configuration file. It chooses among several HTCondors on a
# node. Without it, the file is the one that the running master reads.
# poolnet_condor_config:

# The pool port. Without it, whichever port HTCondor is set to use on the node.
# poolnet_port:

# The inventory group of the submit nodes.
poolnet_submit_group: submit # noqa: var-naming[no-role-prefix]

# The inventory group of the workers.
poolnet_worker_group: worker # noqa: var-naming[no-role-prefix]

# Give a worker a broker on the central managers, so that its jobs hold no port on the submit node.
# The stock shared port daemon then serves on that worker.
pool_collector_ccb: false # noqa: var-naming[no-role-prefix]

# Swap a node that has jobs although neither nftables nor iptables can hold its callers meanwhile.
shared_port_allow_unguarded_swap: false

# auto for our daemon where it can serve, python to fail where it cannot, or stock.
shared_port_implementation: auto

# The most clients that the daemon holds for busy endpoints.
shared_port_max_waiting: 10000

# A Prometheus textfile for the daemon to write, in a folder that the condor account can write.
# shared_port_metrics_file:

# Restart HTCondor where a restart is pending and no job is running. A node with jobs is left alone.
shared_port_restart: false

# Seconds that a swap, an upgrade or a restart waits for a slow daemon, from 10 to 3600.
shared_port_timeout: 300
