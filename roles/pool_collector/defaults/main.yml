---
# `make docs` writes this from the collection's meta/variables.yml.

# The inventory group of the central managers.
poolnet_central_manager_group: central_manager # noqa: var-naming[no-role-prefix]

# The absolute path of HTCondor's main configuration file. It chooses among several HTCondors on a
# node. Without it, the file is the one that the running master reads.
# poolnet_condor_config:

# The file on the controller that members.yml exported. The rules, the tuning and the collectors
# then take the pool's members from it, so the inventory may hold any part of the pool.
# poolnet_members_file:

# The number of nodes that the pool may grow to. Without it, the number in the inventory.
# poolnet_pool_size:

# The inventory group of the submit nodes.
poolnet_submit_group: submit # noqa: var-naming[no-role-prefix]

# The inventory group of the workers.
poolnet_worker_group: worker # noqa: var-naming[no-role-prefix]

# Seconds for which a collector keeps an ad, at least twice the longest time between updates.
# Without it, HTCondor's CLASSAD_LIFETIME.
# pool_collector_ad_lifetime:

# Give a worker a broker on the central managers, so that its jobs hold no port on the submit node.
# The stock shared port daemon then serves on that worker.
pool_collector_ccb: false

# How many child collectors take the workers' updates on each central manager, up to 64. Set it for
# all hosts, or for the central managers.
pool_collector_children: 0

# How many queries a collector serves at once, as far as the node's memory allows. Without it,
# HTCondor's COLLECTOR_QUERY_WORKERS.
# pool_collector_query_workers:

# Seconds between a node's updates to its collectors. Without it, HTCondor's own.
# pool_collector_update_interval:
