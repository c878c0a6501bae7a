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

# With false, Ansible never logs in to this worker, which is only admitted and probed. Without it,
# that holds for a host whose connection is WinRM or PSRP, or whose shell is Windows's.
# poolnet_log_in:

# The inventory group of the submit nodes.
poolnet_submit_group: submit # noqa: var-naming[no-role-prefix]

# The inventory group of the workers.
poolnet_worker_group: worker # noqa: var-naming[no-role-prefix]

# More submit commands for the test job, such as accounting_group.
pool_smoke_job_commands: {}

# The host from which the test job is submitted. Without it, the first submit node.
# pool_smoke_job_submit_node:

# Seconds that the test jobs have to be matched and to end.
pool_smoke_job_timeout: 300

# An account on the submit node. With it, smoke.yml ends by running a tiny job as that user on each
# worker of the run, 500 at most. Choose them with --limit. Set it for all hosts.
# pool_smoke_job_user:

# Seconds that a daemon has to answer.
pool_smoke_timeout: 10
