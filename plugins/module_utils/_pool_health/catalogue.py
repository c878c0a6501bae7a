"""Every kind of finding, and every cure. `make docs` writes the manual's table from this."""

from __future__ import annotations

from typing import Literal, NamedTuple

# What a finding can explain is told in these groups.
JOBS = ("jobs_stranded", "jobs_lost")
MEMBERSHIP = ("not_in_pool", "negotiator_missing", "ccb_unregistered")
CALLS = ("collector_unreachable", "peer_unreachable", *MEMBERSHIP, *JOBS)
PATHS = ("path_broken", "path_slow", "path_lossy", "path_mtu", "path_stalled")
WAITING = ("daemon_silent", "endpoint_busy", "receiver_stalled")
DOWN = ("daemon_down", "daemon_crashing", "starters_failing", "ad_file_wrong", "address_unusable")
LOGINS = ("authentication_failed",)
NEED = "need_unmet"
EATING = ("black_hole", "worker_closed")  # A worker that fails jobs, or would.
MEASURED = (*PATHS, NEED)
_BY_A_PATH = (*MEASURED, *WAITING, *LOGINS, "starters_failing", "name_unresolved", "dns_slow")
_BY_A_POOR_PATH = (*PATHS, *CALLS, *WAITING, *EATING)  # It passes some packets, so both ends wait.
_BY_A_STOP = ("daemon_down", "ad_file_wrong", "starters_failing", *WAITING)


class Kind(NamedTuple):
    meaning: str
    fix: str = ""  # Where it depends on the case, the rule gives it.
    cures: tuple[str, ...] = ()  # the variables that it may prescribe
    # What callers cannot reach here while it is critical. It explains their failed calls.
    stops: Literal["", "its daemon", "every daemon", "packets"] = ""
    explains: tuple[str, ...] = ()  # on its own host
    explains_both_ends: tuple[str, ...] = ()  # on its own host, and on the hosts that it deals with
    # Where both ends of a call have this kind of finding, the first of these has the cause.
    ends: tuple[str, ...] = ("", "dropped", "failed", "incoming")
    needs: tuple[str, ...] = ()  # the daemons of a central manager whose absence explains it
    trails: int = 20  # seconds for which it may go on, or begin, after its cause has ended
    passes: bool = False  # It tells of harm done, however brief. Any other kind has to last.
    pauses: int = 30  # seconds for which it may show no sign, and still be one incident
    is_planned: bool = False
    is_only_watched: bool = False  # No check of a host can find it.


class Cure(NamedTuple):
    price: str
    kind: str = ""  # of the hosts that must have it; else the one on which it was found


CURES = {
    "poolnet_fail_fast": Cure("a peer that is back may miss one match."),
    "pool_collector_children": Cure(
        "a process for each child, which needs a spare core. Policies that test an ad's"
        " AuthenticatedIdentity see condor@family.",
        "central_manager",
    ),
    "pool_collector_ccb": Cure(
        "the stock shared port daemon serves here, and no new job starts while the broker is down.",
        "worker",
    ),
    "pool_watch_gate": Cure(
        "jobs wait while no worker that fits them has what they need, also if pool_watch_needs is"
        " wrong.",
        "worker",
    ),
    "pool_sysctl_free_outbound_ports": Cure(
        "calls come from any port, which a firewall that filters by source port would stop."
    ),
    "pool_sysctl_overrides": Cure(
        "some memory; an HTCondor setting also waits for a restart. It replaces your own mapping,"
        " which is repeated here."
    ),
}
CATALOGUE = {
    "endpoint_busy": Kind(
        "A daemon's queue behind the shared port is over 80% full, or was full",
        cures=("pool_collector_children",),
        stops="its daemon",
        passes=True,
    ),
    "port_taken": Kind(
        "Another program has the pool's port, or a daemon could not listen",
        fix="Move that program to another port; `ss -ltnp` names it. If it is a job, or an"
        " HTCondor that runs jobs, let those end first. A master that runs tries again by"
        " itself, after a pause that grows to an hour: MasterLog says when. With no job here or"
        " from here, a restart of its service is quicker.",
        stops="every daemon",
        explains=(*DOWN, *CALLS),
    ),
    "ports_exhausted": Kind(
        "The logs show a failed bind or errno 99; 80% of the outbound range is used or"
        " needed; or the range cannot hold `MAX_JOBS_RUNNING` jobs, or a worker's slots",
        cures=("pool_sysctl_free_outbound_ports", "pool_collector_ccb"),
        explains=CALLS,
        passes=True,
    ),
    "collector_unreachable": Kind(
        "A collector fails its probe, or updates to it kept failing for a minute",
        explains=(*MEMBERSHIP, "daemon_silent"),
        trails=660,
    ),
    "collector_moved": Kind(
        "As an incident: the collector's name has a new address, and HTCondor calls the old one",
        fix="Run condor_reconfig here. Then give the inventory the new address, and run site.yml.",
        explains=("path_broken", *CALLS, "daemon_silent"),
        is_only_watched=True,
    ),
    "not_in_pool": Kind(
        "A collector has no current ad of this host's daemon, or no slot that works, or none is"
        " configured",
        trails=660,
    ),
    "negotiator_missing": Kind(
        "The collector lists slots, and no negotiator that answers; or it has just started,"
        " and none is configured",
        fix="Put NEGOTIATOR in a central manager's DAEMON_LIST, and run condor_reconfig there."
        " Where HAD chooses the negotiator, HAD must run: HADLog says whom it chose.",
        explains_both_ends=("negotiator_missing",),
        needs=("negotiator", "had", "collector"),
        trails=330,
    ),
    "negotiator_rivalled": Kind(
        "Several negotiators answer, and one has no `NEGOTIATOR_SLOT_CONSTRAINT`,"
        " `_SUBMITTER_` or `_JOB_CONSTRAINT`",
        fix="Keep one: on the other hosts, take NEGOTIATOR out of DAEMON_LIST and run"
        " condor_reconfig. Under HAD, the central managers must instead reach each other and have"
        " one HAD_LIST. To split the pool on purpose, give each a NEGOTIATOR_SLOT_CONSTRAINT.",
        explains_both_ends=("negotiator_rivalled",),
        needs=("negotiator",),
    ),
    "jobs_stranded": Kind(
        "Jobs count as running on a worker that does not answer their shadows",
        fix="Bring the worker, or the path to it, back before the jobs' leases end (40 minutes by"
        " default). Leave the jobs alone: each goes on at its shadow's next try, within five"
        " minutes, or starts afresh by itself when its lease ends.",
        explains=("jobs_lost", "peer_unreachable"),
        trails=420,
        passes=True,
    ),
    "jobs_lost": Kind(
        "A shadow gave up reconnecting, or a starter gave up waiting for it",
        fix="The jobs start again by themselves. Find why the two hosts lost each other at that"
        " time: a reboot, a link, a firewall, or the CCB broker. Behind a NAT, set"
        " poolnet_nat_idle_timeout. A job with a longer job_lease_duration rides out a longer"
        " cut.",
        trails=420,
        passes=True,
    ),
    "transfers_failing": Kind(
        "A transfer plugin failed three times to get through to one server. As an incident:"
        " several users' jobs failed or waited there",
        fix="Check that the server is up and rightly named in the URL, and that the workers reach"
        " it: their DNS, proxy and outbound firewall. Then `condor_release` the jobs that were"
        " held.",
        trails=120,  # A plugin waits before it tries again.
        passes=True,
    ),
    NEED: Kind(
        "By the watcher: an entry of `pool_watch_needs` fails for a worker, a subnet or all",
        fix="Mend that service, or the way to it. With pool_watch_gate: true, jobs that need it"
        " wait meanwhile.",
        cures=("pool_watch_gate",),
        explains=("transfers_failing",),
        explains_both_ends=EATING,
        trails=45,
        is_only_watched=True,
    ),
    "black_hole": Kind(
        "By the watcher: jobs fail in a row on a worker, and their clusters do well elsewhere",
        fix="Read the error output of one of those jobs, and mend what the worker lacks. If that"
        " is a service, add it to pool_watch_needs, so that pool_watch_gate can close the worker.",
        trails=60,
        is_only_watched=True,
    ),
    "worker_closed": Kind(
        "[The gate](black-holes.md) refuses some or all new jobs here (`info`)",
        fix="It opens by itself once that is mended. `poolnet-health gate open` opens it now.",
        trails=360,
    ),
    "gate_bypassed": Kind(
        "By the watcher: a later file of yours replaces the gate's `START` or its cron job",
        fix="Make that edit, and run condor_reconfig. Until then the gate refuses no job here.",
        is_only_watched=True,
    ),
    "closed_by_policy": Kind(
        "Your own `START` is false in every slot of this worker (`info`)",
        fix="If that is not meant, `condor_config_val -startd -verbose START` there shows it.",
    ),
    "path_mtu": Kind(
        "A path carries small requests and twice loses one of 9.5 kB. An MTU above that is"
        " not tested",
        fix="Give both hosts and every link between them one MTU, or let ICMP's `fragmentation"
        " needed` and `packet too big` through. `ping -M do -s SIZE` finds the size that"
        " passes.",
        explains=_BY_A_PATH,
        explains_both_ends=_BY_A_POOR_PATH,
    ),
    "peer_unreachable": Kind(
        "Calls to a peer time out or find no route, or for a minute are refused or go silent."
        " Critical once the schedd has been blocked for 60 s",
        cures=("poolnet_fail_fast",),
        trails=120,
        passes=True,
    ),
    "peer_refused": Kind(
        "[`poolnet_fail_fast`](cures.md#a-worker-that-vanishes) is refusing calls to these"
        " peers (`info`)",
        fix="Each is forgiven once it answers. If a worker has gone for good, run retire.yml.",
    ),
    "authentication_failed": Kind(
        "This host or a caller could not prove who it is. It names the peer and any cause. A"
        " warning while the daemons' sessions hide it",
        explains=("not_in_pool",),
        explains_both_ends=LOGINS,
        trails=180,
    ),
    "credential_expiring": Kind(
        "A certificate, a CA or a token that the daemons use expires within"
        " `poolnet_expiry_warning_days`. It names the file and the date"
    ),
    "credential_expired": Kind(
        "The same, once it has expired",
        explains_both_ends=LOGINS,
    ),
    "permission_denied": Kind(
        "This host denied a daemon, or was denied. Users count only after five denials over a"
        " minute or more",
        explains=("not_in_pool",),
        explains_both_ends=("permission_denied",),
        ends=("incoming", "failed"),
        trails=180,
    ),
    "name_unresolved": Kind(
        "The collector's name, or the host's own, does not resolve",
        explains=(*CALLS, NEED, *EATING),
        trails=60,
    ),
    "setting_unusable": Kind(
        "HTCondor cannot read its configuration, or logged that it cannot use a network setting",
        stops="every daemon",
        explains=(*DOWN, *CALLS),
    ),
    "receiver_stalled": Kind(
        "For 5 s, a TCP stream has a zero window or a full receive buffer, and moves under 100"
        " kB/s",
        fix="No setting cures this. On the receiving host, find why the program does not read: it"
        " may be suspended, swapping, or waiting for a disk or a lock.",
        explains_both_ends=("receiver_stalled",),
        ends=("receiver", "sender"),
    ),
    "daemon_down": Kind(
        "No master runs, or a daemon of `DAEMON_LIST` is off, dead or out of reach. Not a"
        " standby. A warning for one that jobs do not need",
        stops="its daemon",
        explains=("not_in_pool", *JOBS),
    ),
    "daemon_crashing": Kind(
        "A daemon failed. Critical while it is down or keeps restarting; `info` once it has run"
        " steadily",
        stops="its daemon",
        explains=("not_in_pool", "starters_failing", *JOBS),
        trails=120,  # The master waits ever longer before it starts a daemon again.
        passes=True,
    ),
    "daemon_stopped": Kind(
        "A daemon was stopped by a signal",
        stops="its daemon",
        explains=("not_in_pool", "receiver_stalled", *JOBS),
    ),
    "daemon_silent": Kind(
        "A daemon does not answer, or was killed as hung",
        stops="its daemon",
        explains=("not_in_pool", *JOBS),
        trails=60,  # After a cut, it first has to wait out the calls that it had begun.
        passes=True,
    ),
    "listen_overflow": Kind(
        "A daemon's TCP listen queue is full, or drops packets while watched",
        fix="If the daemon is not stopped, raise SOCKET_LISTEN_BACKLOG in pool_sysctl_overrides,"
        " and run site.yml with shared_port_restart=true.",
        cures=("pool_sysctl_overrides",),
        stops="packets",
    ),
    "backlog_capped": Kind(
        "`net.core.somaxconn` is below `SOCKET_LISTEN_BACKLOG`",
        fix="Run site.yml with shared_port_restart=true: it raises net.core.somaxconn to match.",
    ),
    "descriptors_low": Kind(
        "A daemon has 64% of its descriptors open (HTCondor stops at 80%), the logs show that"
        " they ran out, or 80% of `fs.file-max` is used",
        cures=("pool_sysctl_overrides",),
        stops="its daemon",
        explains=("not_in_pool", *JOBS),
        passes=True,
    ),
    "conntrack_full": Kind(
        "The connection tracking table is 80% full",
        fix="Raise net.netfilter.nf_conntrack_max in pool_sysctl_overrides, and run site.yml.",
        cures=("pool_sysctl_overrides",),
        stops="packets",
        explains=(*MEASURED, *CALLS),
    ),
    "ad_file_wrong": Kind(
        "The shared port's ad file is missing, unreadable or wrong",
        fix="Run condor_reconfig, which has the shared port daemon write it again. Keep cleaners"
        " and other instances away from SHARED_PORT_DAEMON_AD_FILE.",
        stops="every daemon",
        explains=("not_in_pool", "starters_failing", *JOBS),
    ),
    "address_unusable": Kind(
        "The host advertises port 0, loopback, an address that it lacks, or one at which peers"
        " cannot reach it",
        stops="packets",
        explains=("not_in_pool", *JOBS),
    ),
    "ccb_unregistered": Kind(
        "`CCB_ADDRESS` is set and the host is not registered, or lost its broker",
        stops="packets",
        explains=("not_in_pool", "peer_unreachable", *JOBS),
        needs=("collector",),
        trails=120,
    ),
    "keepalive_too_long": Kind(
        "A timer is not below `nat_idle_timeout`, or the connection to the broker died silently",
        fix="Set poolnet_nat_idle_timeout and run site.yml, which lowers TCP_KEEPALIVE_INTERVAL"
        " and CCB_HEARTBEAT_INTERVAL to half of it.",
    ),
    "dns_slow": Kind(
        "The logs show slow lookups that add up to 5 s; `info` once they are quick again",
        fix="Mend the resolvers in /etc/resolv.conf, run a caching one on the host, or put the"
        " pool's names in /etc/hosts. It is over once the same lookups are quick, and none has"
        " been slow for a minute.",
        explains=(*WAITING, *CALLS, *LOGINS, NEED),
        trails=60,
        passes=True,
    ),
    "drift": Kind(
        "A setting, file, kernel key, firewall rule or the serving daemon differs from what"
        " `site.yml` left"
    ),
    "rollout_unfinished": Kind(
        "In the playbook: `site.yml` has changes left for this host (`info`). A warning if our"
        " rules refuse a caller that the inventory admits, or a retired worker is back",
        fix="Run site.yml for this host, with the same variables. With --check --diff it first"
        " shows what it would change.",
    ),
    "summary_not_published": Kind(
        "A file of yours replaces `STARTD_CRON_JOBLIST`, so the collector lacks the watcher's"
        " summary (`info`)"
    ),
    "draining": Kind(
        "`restart.yml` or `retire.yml` keeps new jobs off this worker (`info`)",
        fix="If that playbook has ended, run it again once the jobs here have. To have the worker"
        " take jobs again, run site.yml.",
    ),
    "retired": Kind(
        "`retire.yml` took this worker out of the pool, so nothing else is checked there (`info`)",
        fix="Take it out of the inventory: the next site.yml would end its retirement.",
    ),
    "asleep": Kind(
        "The collector lists this worker's slots as offline, as when it hibernates (`info`)",
        fix="None. condor_rooster, or whatever you use, wakes it when jobs need it.",
    ),
    "pool_empty": Kind(
        "In `poolnet-health`: the collector lists no slot",
        fix="Run poolnet-health on a worker, which says why it is not in the pool.",
    ),
    "edits_waiting": Kind(
        "HTCondor's files hold settings that its daemons have not read. It names them and"
        " their files"
    ),
    "callers_refused": Kind(
        "Our firewall rules have [a record](firewall.md#watch-then-enforce) of callers that"
        " they refused, or would (`info`)"
    ),
    "firewall_not_enforcing": Kind(
        "Our firewall rules only record (`info`); `pool_firewall_action: drop` enforces them."
        " In the playbook, a warning if another host enforces",
        fix="Once every caller on record is admitted or let go, put `pool_firewall_action: drop`"
        " in the inventory, and run site.yml.",
    ),
    "restart_pending": Kind(
        "A setting waits for a restart (`info`)",
        fix="For a worker, run restart.yml. For another node, run site.yml with"
        " shared_port_restart=true when it has no job.",
    ),
    "shared_port_bypassed": Kind(
        "A daemon listens outside the shared port, which `site.yml` leaves alone (`info`)",
        fix="None, as long as every firewall admits the pool to those ports. To share the port,"
        " stop HTCondor when no job runs here or from here, and only then change"
        " USE_SHARED_PORT: daemons that reread it keep new jobs from starting.",
    ),
    "host_unreachable": Kind(
        "In the playbook: Ansible cannot reach the host. As an incident: it was cut off from"
        " several hosts, or in both directions"
    ),
    "check_failed": Kind(
        "In the playbook: the module did not run there",
        fix="It needs Python 3.9 or later, and root through become.",
    ),
    "path_broken": Kind(
        "Calls between two hosts get no answer or are refused, or HTCondor has no IP version in"
        " common on them",
        cures=("pool_watch_gate",),
        explains=_BY_A_PATH,
        explains_both_ends=(*PATHS, *CALLS, *EATING),
    ),
    "path_slow": Kind(
        "The watcher's probes take 100 ms longer than usual on a path, and three times as long",
        fix="Give these figures to whoever runs the network. Look for a full link, a traffic"
        " shaper or a changed route: `mtr` shows where the time goes.",
        explains=_BY_A_PATH,
        explains_both_ends=_BY_A_POOR_PATH,
        is_only_watched=True,
    ),
    "path_lossy": Kind(
        "A path loses 2% or more of the watcher's probes, or HTCondor's connections on it send 5%"
        " of their packets again and move under 1 MB/s",
        fix="Give these figures to whoever runs the network. Look for a bad cable or port (`ip -s"
        " link` at both ends), a full link, or a limit on the rate.",
        explains=_BY_A_PATH,
        explains_both_ends=_BY_A_POOR_PATH,
        is_only_watched=True,
    ),
    "path_stalled": Kind(
        "Nothing that HTCondor sends on a connection is acknowledged, though the path is not"
        " known to be cut",
        fix="Look for a firewall or a NAT between the two that has forgotten its connections, as"
        " after a reload or a failover; poolnet_nat_idle_timeout keeps idle ones alive. If new"
        " connections stall too, compare the MTU at both ends and between them.",
        explains=_BY_A_PATH,
        explains_both_ends=_BY_A_POOR_PATH,
        is_only_watched=True,
    ),
    "disk_full": Kind(
        "The disk of `LOG`, `SPOOL` or `EXECUTE` has under 1 MB or no inode left",
        fix="Make room there. A daemon that cannot write its log exits, so then see that HTCondor"
        " runs, and `condor_release` the jobs that were held for it.",
        explains=(*DOWN, *WAITING, *CALLS, *EATING),
    ),
    "starters_failing": Kind(
        "Five or more starters in a row failed on a worker, so jobs that match it do not run",
        fix="The end of StarterLog.slot* says why. If those logs are silent, the program does not"
        " start: check the STARTER setting and the package.",
        cures=("pool_watch_gate",),
        explains=EATING,
        explains_both_ends=JOBS,
        pauses=90,  # The worker's claims end, and new ones come with the next negotiation cycle.
        passes=True,
    ),
    "host_rebooted": Kind(
        "As an incident: the host started again, and had not been shut down",
        fix="Find why it went down: `journalctl -b -1 -e` there, and the log of its power supply"
        " or its cloud. Its jobs start again by themselves.",
        stops="packets",
        explains=(*_BY_A_STOP, *PATHS, *CALLS),
        passes=True,
    ),
    "planned_stop": Kind(
        "As an incident: HTCondor, one of its daemons or the host was stopped in good order"
        " (`info`). After ten minutes it counts as down",
        fix="None. To spare a worker's jobs next time, use restart.yml.",
        stops="every daemon",
        explains=(*_BY_A_STOP, *JOBS, "not_in_pool", "negotiator_missing", "peer_unreachable"),
        passes=True,
        is_planned=True,
    ),
    "planned_change": Kind(
        "As an incident: callers had to wait while one of our playbooks changed the host (`info`)",
        fix="None.",
        stops="packets",
        explains=(*_BY_A_STOP, *PATHS, *CALLS, "address_unusable"),
        passes=True,
        is_planned=True,
    ),
    "member_refused": Kind(
        "In the playbook: our rules refused a host of the inventory, or would have",
        fix="Add the address that it calls from to that host's poolnet_addresses, and run"
        " site.yml. Workers admit one another only to pool_firewall_mpi_ports.",
        stops="packets",
    ),
    "clock_skewed": Kind(
        "Two clocks are 60 s apart, which is as long as a daemon's own token lasts. As an"
        " incident: the clock jumped by that much",
        fix="Have chrony or systemd-timesyncd keep this host's time. While jobs run, let it slew"
        " the clock: a step forward counts against their leases and time limits.",
        explains_both_ends=LOGINS,
        passes=True,
    ),
}


def kind_of(finding_id: str) -> Kind:
    """A node of a later release may tell of a kind that this one does not know."""
    return CATALOGUE.get(finding_id, _UNKNOWN)


_UNKNOWN = Kind("A finding of a later release")
