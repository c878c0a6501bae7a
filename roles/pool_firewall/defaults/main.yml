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

# Have a submit node refuse the schedd's calls to a silent peer that holds it up, until that peer
# answers again. It needs nft.
poolnet_fail_fast: false # noqa: var-naming[no-role-prefix]

# With false, Ansible never logs in to this worker, which is only admitted and probed. Without it,
# that holds for a host whose connection is WinRM or PSRP, or whose shell is Windows's.
# poolnet_log_in:

# The file on the controller that members.yml exported. The rules, the tuning and the collectors
# then take the pool's members from it, so the inventory may hold any part of the pool.
# poolnet_members_file:

# Addresses, names and networks outside the pool that may reach the collectors, and no other host.
poolnet_monitor_networks: [] # noqa: var-naming[no-role-prefix]

# The pool port. Without it, whichever port HTCondor is set to use on the node.
# poolnet_port:

# The inventory group of the submit nodes.
poolnet_submit_group: submit # noqa: var-naming[no-role-prefix]

# Addresses, names and networks outside the pool that may reach the pool port. A network may have a
# prefix, a netmask or a wildcard mask.
poolnet_trusted_networks: [] # noqa: var-naming[no-role-prefix]

# The inventory group of the workers.
poolnet_worker_group: worker # noqa: var-naming[no-role-prefix]

# What others get. drop and reject enforce. admit lets the pool in, refuses nobody and records the
# other callers; observe only records. Without it, a host that enforces goes on, and any other
# admits.
# pool_firewall_action:

# Apply or remove rules even though that shuts out a known caller, or many of the peers.
pool_firewall_allow_cut_off: false

# The firewall to add the rules to. auto takes the one that the node uses.
pool_firewall_backend: auto

# An nftables chain of yours that must admit the pool too, such as inet filter input. One that
# plainly drops the pool is found without it.
# pool_firewall_chain:

# Admit the pool, and nobody else, to the collector's UDP port, for a view collector.
pool_firewall_collector_udp: false

# TCP ports and ranges that central managers open to one another alone, for HAD and replication.
pool_firewall_ha_ports: []

# Your IN_LOWPORT to IN_HIGHPORT range, opened to the same peers as the pool port.
pool_firewall_inbound_ports: []

# Addresses and networks that the rules may shut out, though they call the pool, and patterns of
# FLOCK_FROM such as *.example.org.
pool_firewall_let_go: []

# TCP ports and ranges that workers open to one another alone.
pool_firewall_mpi_ports: []

# How long a node waits for the controller's new connection before it undoes a change of rules.
pool_firewall_rollback_seconds: 120

# Networks to admit as submit nodes, such as those that flock to this pool.
pool_firewall_submit_networks: []

# Networks to admit as workers, such as cloud and CCB workers, or a pool that jobs flock to.
pool_firewall_worker_networks: []

# Seconds that a daemon has to answer.
pool_smoke_timeout: 10 # noqa: var-naming[no-role-prefix]
