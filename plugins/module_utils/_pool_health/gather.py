"""Gathers the evidence on a live host. It changes nothing, and calls only this host's daemons
and its own collector."""

from __future__ import annotations

import contextlib
import errno
import socket
from collections.abc import Iterator
from pathlib import Path

from .._condor.collector import query
from .._condor.config import Config, ConfigError
from .._condor.layout import (
    advertised_address,
    configured_port,
    daemon_endpoints,
    daemon_list,
    master_address,
    master_config,
)
from .._condor.master import find_master, would_change_sharing
from .._condor.pending_restart import pending_restart
from .._daemon.status import Status, StatusError, read_status
from .._node.errors import NodeError
from .._node.processes import Process
from .._node.sockets import unix_listeners
from .._pool_sysctl.kernel import Kernel
from .._pool_sysctl.model import CONNTRACK_MAX
from .._probe.local import CORE_DAEMONS, local_targets
from .._probe.prober import UNCHECKED, probe
from .evidence import SHARED_PORT, Addresses, Evidence, Gauge, Queue, Settings
from .failed_calls import unanswering_peers
from .host.census import NEEDS_ROOT, Census
from .host.drift import firewall_drift, kernel_drift, settings_drift
from .host.ports import BUDGET_SETTINGS, port_budget
from .host.tcp import connections
from .host.watch import watch
from .logs.folder import read_logs
from .logs.stamps import Clock

_PROBE_TIMEOUT = 10
_LOGGING_DAEMONS = (*CORE_DAEMONS, "SHARED_PORT")
_SETTINGS = (
    *("LOG", "DEBUG_TIME_FORMAT", "LOG_TO_SYSLOG", "SHADOW_LOG"),
    *(f"{name}_LOG" for name in _LOGGING_DAEMONS),
    *("SOCKET_LISTEN_BACKLOG", "TCP_KEEPALIVE_INTERVAL", "TCP_FORWARDING_HOST"),
    *("CCB_ADDRESS", "CCB_HEARTBEAT_INTERVAL", *BUDGET_SETTINGS),
)
_KERNEL_KEYS = ("net.core.somaxconn", "net.ipv4.tcp_keepalive_time")


class Host:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._config: Config | None = None
        self._status: Status = {}
        self._foreign_endpoints: set[str] = set()
        with self._checking("HTCondor's daemons, settings and logs"):
            self._config = master_config(*_SETTINGS)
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

    def gather(self, cutoff: float | None) -> None:
        evidence, config = self._evidence, self._config
        master = find_master(config) if config else None
        with self._checking("Kernel limits"):
            self._read_kernel()
        with self._checking("Sockets and daemons"):
            self._read_sockets(master)
        with self._checking("Drift of the kernel's keys"):
            evidence.drift += kernel_drift(Kernel())
        with self._checking("Drift of the firewall"):
            evidence.drift += firewall_drift()
        if config is None:
            return
        self._read_logs(config, cutoff)
        with self._checking("HTCondor's settings"):
            evidence.settings = _settings(config)
            evidence.drift += settings_drift(config, master, self._status)
            evidence.pending_restart = pending_restart(master) if master else []
        if master:
            with self._checking("Whether the daemons answer"):
                self._ask_daemons(config, master)
        if unanswering_peers(evidence):
            with self._checking("Whether the collector lists the peers that do not answer"):
                ads = query("any", 'MyType == "DaemonMaster" || MyType == "Machine"')
                evidence.listed = {a.host: ad.machine for ad in ads for a in ad.address.addresses}

    @contextlib.contextmanager
    def _checking(self, what: str) -> Iterator[None]:
        try:
            yield
        except (NodeError, ConfigError, OSError) as error:
            hint = " Run it as root (-b)." if isinstance(error, PermissionError) else ""
            self._evidence.unchecked.append(f"{what}: {str(error).rstrip('.')}.{hint}")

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
        if config.text("LOG_TO_SYSLOG").lower() in {"true", "t", "yes", "1"}:
            evidence.unchecked.append("Logs: they go to syslog. Export them, and give log_dir.")
            return
        running = {each.name.upper() for each in evidence.daemons or ()}
        names = running.intersection(_LOGGING_DAEMONS)
        if Path(config.text("SHADOW_LOG", "/")).is_file():
            names.add("SHADOW")
        logs = [Path(path) for name in names if (path := config.text(f"{name}_LOG"))]
        reading = read_logs(Path(config.text("LOG", "/dev/null")), self.clock(), cutoff, logs)
        evidence.sightings = reading.sightings
        evidence.unchecked += reading.unchecked

    def _ask_daemons(self, config: Config, master: Process) -> None:
        evidence = self._evidence
        if config.boolean("USE_SHARED_PORT", default=True) == would_change_sharing(master, config):
            raise NodeError("they are asked through the shared port, which is off")
        shared = advertised_address(config)
        hosts = [each.host for each in shared.addresses] if shared else []
        foreign = tuple(host for host in hosts if not _is_local(host))
        evidence.addresses = Addresses(shared, master_address(config), foreign)
        if not daemon_endpoints(config):
            raise NodeError("the master's address file names no endpoint")
        # Probing these would only time out, and lengthen their queues.
        stuck = {each.name for each in evidence.daemons or () if each.is_stopped}
        stuck |= {each.daemon for each in evidence.queues if each.is_full}
        if SHARED_PORT in stuck:
            raise NodeError("the shared port daemon is stopped")
        targets = [
            each
            for each in local_targets(config)
            if each.daemon not in stuck and each.endpoint not in self._foreign_endpoints
        ]
        results = probe(targets, _PROBE_TIMEOUT)
        evidence.probes = [each for each in results if each.outcome != UNCHECKED]
        if unsent := [each for each in results if each.outcome == UNCHECKED]:
            raise NodeError(unsent[0].meaning)


def _settings(config: Config) -> Settings:
    default = Settings()
    return Settings(
        daemon_list=frozenset(daemon_list(config)),
        backlog=config.integer("SOCKET_LISTEN_BACKLOG", default.backlog),
        keepalive=config.integer("TCP_KEEPALIVE_INTERVAL", default.keepalive),
        ccb_address=config.text("CCB_ADDRESS"),
        ccb_heartbeat=config.integer("CCB_HEARTBEAT_INTERVAL", default.ccb_heartbeat),
        forwarding_host=config.text("TCP_FORWARDING_HOST"),
        ad_file=config.text("SHARED_PORT_DAEMON_AD_FILE"),
        port=configured_port(config) if config.boolean("USE_SHARED_PORT", default=True) else 0,
    )


def _is_local(host: str) -> bool:
    """Binding sends nothing, and fails for an address that is not this host's."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.socket(family, socket.SOCK_DGRAM) as trial:
            trial.bind((host, 0))
    except OSError as error:
        return error.errno not in {errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT}
    return True
