"""Gathers the evidence on a live host.

It changes nothing, and calls only this host's daemons, its collectors, the negotiators that they
list, and the workers on which its jobs run.
"""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path
from typing import Literal

from .._condor.collector import query
from .._condor.config import Config, UnreadableConfigError
from .._condor.drain import read_drain
from .._condor.layout import (
    CORE_DAEMONS,
    configured_port,
    daemon_endpoints,
    daemon_list,
    master_address,
    master_config,
)
from .._condor.master import find_master, is_sharing
from .._condor.pending_restart import pending_restart
from .._condor.waiting_edits import waiting_edits
from .._daemon.status import Status, StatusError, read_status
from .._node.errors import NodeError
from .._node.processes import Process, wait_until
from .._node.sockets import unix_listeners
from .._pool_firewall import inspection as firewall
from .._pool_sysctl.kernel import Kernel
from .._pool_sysctl.model import CONNTRACK_MAX
from .._probe.local import local_targets, outside_targets, running_targets, unseen_daemons
from .._probe.prober import ANSWERED, CLOSED, SILENT, UNCHECKED, Result, probe
from .._text import printable
from .credentials.in_use import credentials_of
from .evidence import SHARED_PORT, Evidence, Gauge, Queue, Settings
from .failed_calls import unanswering_peers
from .findings import Unchecked
from .host.absent import absent_daemons, reasons_for_ending
from .host.advertised import ADDRESS_SETTINGS, read_addresses
from .host.callers import recorded_callers
from .host.census import NEEDS_ROOT, Census
from .host.deployed import DEPLOYED_SETTINGS, describe_deployed
from .host.disks import FOLDER_SETTINGS, folders_of, full_folders
from .host.drift import kernel_drift, overridden_settings, replaced_cron_list, settings_drift
from .host.last_words import words_to_systemd
from .host.own_addresses import is_local, source_toward
from .host.ports import BUDGET_SETTINGS, port_budget
from .host.resolver import are_quick_now
from .host.tcp import connections
from .host.watch import watch
from .logs.own import LOG_SETTINGS, last_logged, read_own_logs
from .logs.stamps import Clock
from .pool.inquiries import Inquiries
from .pool.negotiators import INTERVAL as NEGOTIATOR_INTERVAL

_START_UP = 10  # seconds in which a master has started its daemons
_LOG_PAUSE = 60
_MAX_ENDED = 20
_SETTINGS = (
    *("DEBUG_TIME_FORMAT", *LOG_SETTINGS),
    *("SOCKET_LISTEN_BACKLOG", "TCP_KEEPALIVE_INTERVAL"),
    *("CCB_ADDRESS", "CCB_HEARTBEAT_INTERVAL", *BUDGET_SETTINGS),
    *(*ADDRESS_SETTINGS, *DEPLOYED_SETTINGS, *FOLDER_SETTINGS, NEGOTIATOR_INTERVAL),
)
_KERNEL_KEYS = ("net.core.somaxconn", "net.ipv4.tcp_keepalive_time")

# A watcher looks for faults alone, and may leave the collector in peace too.
Depth = Literal["all", "faults", "local faults"]


class Host:
    def __init__(self, evidence: Evidence, timeout: float) -> None:
        self._evidence, self._timeout = evidence, timeout
        self._config: Config | None = None
        self._status: Status = {}
        self._foreign_endpoints: set[str] = set()
        self._not_found: list[str] = []
        self._inquiries: Inquiries | None = None
        self._unreadable = ""
        self._depth: Depth = "all"
        with evidence.checking("HTCondor's daemons, settings and logs"):
            try:
                self._config = master_config(*_SETTINGS)
            except UnreadableConfigError as error:
                self._unreadable = printable(str(error))
                raise
            if self._config is None:
                raise NodeError("HTCondor is not installed here")
            with contextlib.suppress(StatusError):
                self._status = read_status(self._config.text("SHARED_PORT_DAEMON_AD_FILE"))

    def keeps_logs_in(self, folder: Path) -> bool:
        own = self._config.text("LOG") if self._config else ""
        return bool(own) and Path(own).resolve() == folder.resolve()

    def clock(self) -> Clock:
        site_format = self._config.text("DEBUG_TIME_FORMAT") if self._config else ""
        return Clock(self._evidence.now, site_format)

    def gather(self, cutoff: float | None, depth: Depth = "all") -> None:
        self._depth = depth
        evidence, config = self._evidence, self._config
        evidence.unreadable_settings = self._unreadable if os.geteuid() == 0 else ""
        master = find_master(config) if config else None
        if config and master and (left := _START_UP - master.age()) > 0:
            wait_until(lambda: _has_started(config), left)
        with evidence.checking("Kernel limits"):
            self._read_kernel()
        with evidence.checking("Sockets and daemons"):
            self._read_sockets(master)
        if config:
            self._read_logs(config, cutoff)
            with evidence.checking("HTCondor's settings"):
                evidence.settings = _settings(config, master)
                evidence.drain = read_drain(config)
                evidence.full_folders = full_folders(folders_of(config))
        if config and master:
            with evidence.checking("Whether the daemons answer"):
                self._ask_daemons(config, master)
            with evidence.checking("Whether all of DAEMON_LIST runs"):
                self._ask_master(config)
        if depth == "all":
            self._inspect_deployment(config, master, cutoff)
            evidence.lookups_are_quick = are_quick_now(evidence.seen("slow_dns"))
        if config is None:
            return
        with evidence.checking("Why daemons ended"):
            self._read_last_words()
        if self._inquiries:
            self._inquiries.finish(asks_workers=depth == "all")
            called = (each.address for each in evidence.registrations or () if each.address)
            evidence.calls_from = next(
                (source_toward(a) for a in called if not is_local(a.host)), ""
            )
        with evidence.checking("When the daemons' certificates and tokens expire"):
            self._read_credentials()
        if depth == "all" and unanswering_peers(evidence):
            with evidence.checking("Whether the collector lists the peers that do not answer"):
                ads = query("any", 'MyType == "DaemonMaster" || MyType == "Machine"')
                evidence.listed = {a.host: ad.machine for ad in ads for a in ad.address.addresses}

    def _inspect_deployment(
        self, config: Config | None, master: Process | None, cutoff: float | None
    ) -> None:
        evidence = self._evidence
        with evidence.checking("Drift of the kernel's keys"):
            evidence.drift += kernel_drift(Kernel())
        with evidence.checking("Drift of the firewall"):
            evidence.drift += firewall.drift()
            evidence.refused = firewall.refused_peers()
        with evidence.checking("The callers that the firewall refuses"):
            evidence.callers = recorded_callers(evidence.now - (cutoff or 0))
        if config is None:
            return
        with evidence.checking("HTCondor's settings"):
            evidence.drift += settings_drift(config, master, self._status)
            evidence.overridden = overridden_settings(config)
            evidence.cron_list_at = replaced_cron_list(config)
            evidence.pending_restart = pending_restart(master) if master else []
            evidence.deployed = describe_deployed(
                config, master, self._status, evidence.pending_restart
            )
        if master:
            with evidence.checking("Whether the files hold edits that the daemons have not read"):
                self._compare_with_files(config)

    def _read_credentials(self) -> None:
        evidence = self._evidence
        running = {each.name for each in evidence.daemons or ()}
        daemons = [name for name in map(str.lower, CORE_DAEMONS) if name in running]
        logins = [each.login for each in evidence.registrations or ()]
        sessions = [each.listed_with for each in evidence.registrations or ()]
        evidence.credentials = credentials_of(daemons or ["master"], logins, sessions)

    def _read_kernel(self) -> None:
        evidence, kernel = self._evidence, Kernel()
        evidence.kernel = {key: int(value) for key in _KERNEL_KEYS if (value := kernel.read(key))}
        if files := kernel.read("fs.file-nr"):
            evidence.open_files = Gauge(int(files.split()[0]), int(files.split()[2]))
        tracked = kernel.read("net.netfilter.nf_conntrack_count")
        if tracked and (limit := kernel.read(CONNTRACK_MAX)):
            evidence.conntrack = Gauge(int(tracked), int(limit))

    def _read_sockets(self, master: Process | None) -> None:
        evidence = self._evidence
        evidence.connections, listeners = list(connections()), list(unix_listeners())
        census = Census(master)
        evidence.owners = census.owners
        if not census.is_complete:
            evidence.unchecked.append(NEEDS_ROOT)
        # Without root, /proc may be hiding the master.
        if self._config and (master or census.is_complete):
            evidence.daemons = census.daemons()
        if self._config and master and self._depth != "local faults":
            self._inquiries = Inquiries(evidence, self._config, self._timeout)
        evidence.bypassing = census.bypassing(evidence.connections, listeners)
        own = daemon_endpoints(self._config) if self._config and master else {}
        foreign = {each.name[1:] for each in listeners if census.is_foreign(each)}
        self._foreign_endpoints = {endpoint for endpoint, name in own.items() if name in foreign}
        kinds = self._status.get("kinds", {})
        evidence.queues = [
            Queue(name, each.depth, each.backlog, int(kinds.get(name, {}).get("waiting", 0)))
            for name, each in census.endpoints(listeners, own.values())
        ]
        evidence.stalls, evidence.new_drops = watch(evidence.connections)
        evidence.ports = port_budget(
            self._config, evidence.connections, census.running, census.descriptor_limit("schedd")
        )

    def _read_logs(self, config: Config, cutoff: float | None) -> None:
        evidence = self._evidence
        running = {each.name for each in evidence.daemons or ()}
        reading = read_own_logs(config, running, self.clock(), cutoff)
        evidence.bursts = reading.bursts
        evidence.unchecked += [Unchecked("Logs", why) for why in reading.unchecked]

    def _ask_daemons(self, config: Config, master: Process) -> None:
        evidence = self._evidence
        has_shared_port = is_sharing(master, config)
        if not has_shared_port and master_address(config) is None:
            raise NodeError("the master has written no address file")
        evidence.addresses = read_addresses(config, has_shared_port=has_shared_port)
        if has_shared_port and not daemon_endpoints(config):
            raise NodeError("the master's address file names no endpoint")
        # Probing these would only time out, and lengthen their queues.
        stuck = {each.name for each in evidence.daemons or () if each.is_stopped}
        stuck |= {each.daemon for each in evidence.queues if each.is_full}
        if SHARED_PORT in stuck:
            raise NodeError("the shared port daemon is stopped")
        targets = local_targets(config)
        if not has_shared_port:  # Then one that is not found has no name to be asked for.
            self._not_found = [each.daemon for each in targets if each.endpoint]
            targets = [each for each in targets if not each.endpoint]
        for name in unseen_daemons(config):
            evidence.could_not_check(
                f"Whether the {name} answers", "only root (-b) can find its port."
            )
        targets = [
            each
            for each in targets
            if each.daemon not in stuck and each.endpoint not in self._foreign_endpoints
        ]
        results = probe(targets, self._timeout)
        evidence.probes = [
            each
            for each in results
            if each.outcome != UNCHECKED and not self._may_be_matching(each, config)
        ]
        if unsent := [each for each in results if each.outcome == UNCHECKED]:
            raise NodeError(unsent[0].meaning)

    def _may_be_matching(self, result: Result, config: Config) -> bool:
        """A negotiator answers nobody during a cycle, which in a large pool takes minutes."""
        if (result.target.daemon, result.outcome) != ("negotiator", SILENT):
            return False
        pause = time.time() - last_logged(config, "negotiator")
        if result.seconds < pause < _LOG_PAUSE:
            why = "it is silent, and so is its log for now."
            self._evidence.could_not_check("Whether the negotiator is at work", why)
        return pause < _LOG_PAUSE

    def _ask_master(self, config: Config) -> None:
        evidence = self._evidence
        reached = {each.target.daemon for each in evidence.probes if each.outcome == ANSWERED}
        if "master" in reached:
            evidence.absent = absent_daemons(config, reached, self._timeout)
        if unaccounted := [name for name in self._not_found if name not in evidence.absent]:
            raise NodeError(f"the {unaccounted[0]} listens on no port yet")

    def _compare_with_files(self, config: Config) -> None:
        evidence = self._evidence
        answering = {each.target.daemon for each in evidence.probes if each.outcome == ANSWERED}
        evidence.waiting_edits = waiting_edits(config, self._timeout, answering)

    def _read_last_words(self) -> None:
        evidence = self._evidence
        ended = {each.subject.lower() for each in evidence.seen("daemon_ended")}
        ended |= {name for name, state in evidence.absent.items() if state == "Dead"}
        ended |= {each.target.daemon for each in evidence.probes if each.outcome == CLOSED}
        if evidence.daemons == []:
            words = reasons_for_ending(["master"])["master"]
            is_default = "CONDOR_CONFIG" not in os.environ
            evidence.last_words["master"] = (words_to_systemd() if is_default else "") or words
        elif ended:
            evidence.last_words = reasons_for_ending(sorted(ended)[:_MAX_ENDED])


def _has_started(config: Config) -> bool:
    found = running_targets(config) + outside_targets(config)
    return bool(found) and local_targets(config) == found


def _settings(config: Config, master: Process | None) -> Settings:
    default = Settings()
    return Settings(
        daemon_list=frozenset(daemon_list(config)),
        backlog=config.integer("SOCKET_LISTEN_BACKLOG", default.backlog),
        keepalive=config.integer("TCP_KEEPALIVE_INTERVAL", default.keepalive),
        ccb_address=config.text("CCB_ADDRESS"),
        ccb_heartbeat=config.integer("CCB_HEARTBEAT_INTERVAL", default.ccb_heartbeat),
        forwarding_host=config.text("TCP_FORWARDING_HOST"),
        ad_file=config.text("SHARED_PORT_DAEMON_AD_FILE"),
        port=configured_port(config) if is_sharing(master, config) else 0,
        machine=config.text("FULL_HOSTNAME").lower(),
    )
