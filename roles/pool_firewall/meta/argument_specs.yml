---
# `make docs` writes the options from the collection's meta/variables.yml.
argument_specs:
  main:
    short_description: Admit the pool to its ports, and record or refuse others
    version_added: 0.1.0
    description:
      - Admits the inventory's hosts to the pool's ports, through the firewall that the node
        already uses. Other ports and the host's policy are left alone.
      - A first run refuses nobody new, and records the other callers. With C(pool_firewall_action=drop)
        it refuses them, once each known one is admitted or let go.
      - The node undoes a change by itself unless the controller can connect again.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Admit the pool and a network of cloud workers
        hosts: central_manager:submit:worker
        gather_facts: false
        vars:
          pool_firewall_worker_networks: [198.51.100.0/24]
        roles:
          - poolnet.htcondor.pool_firewall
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
      poolnet_fail_fast:
        description: Have a submit node refuse the schedd's calls to a silent peer that holds
          it up, until that peer answers again. It needs nft.
        type: bool
        default: false
      poolnet_log_in:
        description: With false, Ansible never logs in to this worker, which is only admitted
          and probed. Without it, that holds for a host whose connection is WinRM or PSRP,
          or whose shell is Windows's.
        type: bool
      poolnet_members_file:
        description: The file on the controller that members.yml exported. The rules, the
          tuning and the collectors then take the pool's members from it, so the inventory
          may hold any part of the pool.
        type: str
      poolnet_monitor_networks:
        description: Addresses, names and networks outside the pool that may reach the collectors,
          and no other host.
        type: list
        elements: str
        default: []
      poolnet_port:
        description: The pool port. Without it, whichever port HTCondor is set to use on the
          node.
        type: int
      poolnet_submit_group:
        description: The inventory group of the submit nodes.
        type: str
        default: submit
      poolnet_trusted_networks:
        description: Addresses, names and networks outside the pool that may reach the pool
          port. A network may have a prefix, a netmask or a wildcard mask.
        type: list
        elements: str
        default: []
      poolnet_worker_group:
        description: The inventory group of the workers.
        type: str
        default: worker
      pool_firewall_action:
        description: What others get. drop and reject enforce. admit lets the pool in, refuses
          nobody and records the other callers; observe only records. Without it, a host that
          enforces goes on, and any other admits.
        type: str
        choices:
          - drop
          - reject
          - admit
          - observe
      pool_firewall_allow_cut_off:
        description: Apply or remove rules even though that shuts out a known caller, or many
          of the peers.
        type: bool
        default: false
      pool_firewall_backend:
        description: The firewall to add the rules to. auto takes the one that the node uses.
        type: str
        choices:
          - auto
          - firewalld
          - ufw
          - nftables
          - iptables
          - iptables-legacy
        default: auto
      pool_firewall_chain:
        description: An nftables chain of yours that must admit the pool too, such as inet
          filter input. One that plainly drops the pool is found without it.
        type: str
      pool_firewall_collector_udp:
        description: Admit the pool, and nobody else, to the collector's UDP port, for a view
          collector.
        type: bool
        default: false
      pool_firewall_ha_ports:
        description: TCP ports and ranges that central managers open to one another alone,
          for HAD and replication.
        type: list
        elements: str
        default: []
      pool_firewall_inbound_ports:
        description: Your IN_LOWPORT to IN_HIGHPORT range, opened to the same peers as the
          pool port.
        type: list
        elements: str
        default: []
      pool_firewall_let_go:
        description: Addresses and networks that the rules may shut out, though they call
          the pool, and patterns of FLOCK_FROM such as *.example.org.
        type: list
        elements: str
        default: []
      pool_firewall_mpi_ports:
        description: TCP ports and ranges that workers open to one another alone.
        type: list
        elements: str
        default: []
      pool_firewall_rollback_seconds:
        description: How long a node waits for the controller's new connection before it undoes
          a change of rules.
        type: int
        default: 120
      pool_firewall_submit_networks:
        description: Networks to admit as submit nodes, such as those that flock to this pool.
        type: list
        elements: str
        default: []
      pool_firewall_worker_networks:
        description: Networks to admit as workers, such as cloud and CCB workers, or a pool
          that jobs flock to.
        type: list
        elements: str
        default: []
      pool_smoke_timeout:
        description: Seconds that a daemon has to answer.
        type: int
        default: 10
  remove:
    short_description: Take our firewall rules out
    version_added: 0.1.0
    description:
      - Deletes the rules that the role added, and no others.
    author: The poolnet.htcondor maintainers
    examples: |
      - name: Give the firewall back
        hosts: central_manager:submit:worker
        gather_facts: false
        tasks:
          - name: Remove our rules
            ansible.builtin.import_role:
              name: poolnet.htcondor.pool_firewall
              tasks_from: remove
    options:
      poolnet_condor_config:
        description: The absolute path of HTCondor's main configuration file. It chooses among
          several HTCondors on a node. Without it, the file is the one that the running master
          reads.
        type: str
      pool_firewall_allow_cut_off:
        description: Apply or remove rules even though that shuts out a known caller, or many
          of the peers.
        type: bool
        default: false
      pool_firewall_rollback_seconds:
        description: How long a node waits for the controller's new connection before it undoes
          a change of rules.
        type: int
        default: 120
