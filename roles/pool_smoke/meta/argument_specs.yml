---
# `make docs` writes the options from the collection's meta/variables.yml.
argument_specs:
  main:
    short_description: Prove handoffs along the paths that a pool needs
    version_added: 0.1.0
    description:
      - Probes each node's own daemons, each collector and schedd from each node, and each
        startd from each submit node and central manager.
      - It changes nothing, and works with the stock daemon too.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Prove that the pool's daemons reach one another
        hosts: central_manager:submit:worker
        gather_facts: false
        vars:
          pool_smoke_timeout: 5
        roles:
          - poolnet.htcondor.pool_smoke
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
      poolnet_log_in:
        description: With false, Ansible never logs in to this worker, which is only admitted
          and probed. Without it, that holds for a host whose connection is WinRM or PSRP,
          or whose shell is Windows's.
        type: bool
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
      pool_smoke_timeout:
        description: Seconds that a daemon has to answer.
        type: int
        default: 10
  job:
    short_description: Prove with a real job that workers can run one
    description:
      - As C(pool_smoke_job_user), submits a job for each worker of the play that takes a
        file there and back. Without that variable, and in check mode, it does nothing.
      - It takes no slot that is in use, and leaves nothing in the queue. A worker without
        a free slot is listed as not tested.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Run a job on each worker
        hosts: worker
        gather_facts: false
        tasks:
          - name: Submit, wait and clear up
            ansible.builtin.import_role:
              name: poolnet.htcondor.pool_smoke
              tasks_from: job
            vars:
              pool_smoke_job_user: submitter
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
      poolnet_log_in:
        description: With false, Ansible never logs in to this worker, which is only admitted
          and probed. Without it, that holds for a host whose connection is WinRM or PSRP,
          or whose shell is Windows's.
        type: bool
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
      pool_smoke_job_commands:
        description: More submit commands for the test job, such as accounting_group.
        type: dict
        default: {}
      pool_smoke_job_submit_node:
        description: The host from which the test job is submitted. Without it, the first
          submit node.
        type: str
      pool_smoke_job_timeout:
        description: Seconds that the test jobs have to be matched and to end.
        type: int
        default: 300
      pool_smoke_job_user:
        description: An account on the submit node. With it, smoke.yml ends by running a tiny
          job as that user on each worker of the run, 500 at most. Choose them with --limit.
          Set it for all hosts.
        type: str
      pool_smoke_timeout:
        description: Seconds that a daemon has to answer.
        type: int
        default: 10
