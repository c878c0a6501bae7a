---
# `make docs` writes this from the collection's meta/variables.yml.

# The inventory group of the central managers.
poolnet_central_manager_group: central_manager # noqa: var-naming[no-role-prefix]

# The absolute path of HTCondor's main configuration file. It chooses among several HTCondors on a
# node. Without it, the file is the one that the running master reads.
# poolnet_condor_config:

# HTCondor settings that a finding prescribes, by name, such as MAX_ACCEPTS_PER_CYCLE. One that
# could end a job is changed only on a node that has none.
poolnet_condor_settings: {} # noqa: var-naming[no-role-prefix]

# The file on the controller that members.yml exported. The rules, the tuning and the collectors
# then take the pool's members from it, so the inventory may hold any part of the pool.
# poolnet_members_file:

# Seconds after which a NAT or a firewall between nodes forgets an idle connection.
# poolnet_nat_idle_timeout:

# The number of nodes that the pool may grow to. Without it, the number in the inventory.
# poolnet_pool_size:

# The pool port. Without it, whichever port HTCondor is set to use on the node.
# poolnet_port:

# The most jobs that a submit node runs at once. Without it, HTCondor's MAX_JOBS_RUNNING.
# poolnet_running_jobs:

# The inventory group of the submit nodes.
poolnet_submit_group: submit # noqa: var-naming[no-role-prefix]

# The inventory group of the workers.
poolnet_worker_group: worker # noqa: var-naming[no-role-prefix]

# Free outbound connections from your LOWPORT and HIGHPORT, and keep that range for inbound ones.
pool_sysctl_free_outbound_ports: false

# Values to use in place of the derived ones, by kernel key or HTCondor setting.
pool_sysctl_overrides: {}

# More ports and ranges that no outbound connection may take.
pool_sysctl_reserved_ports: []
