"""Runs the health engine for the watcher, and tells it what to keep an eye on until next time."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..._cedar.sinful import Address, find_sinful
from ..._condor.collector import as_rows, status_rows
from ..._condor.config import Config, ConfigError
from ..._condor.drain import Drain
from ..._condor.environment import follow_master
from ..._condor.layout import (
    CORE_DAEMONS,
    DEFAULT_PORT,
    NamedCollector,
    master_config,
    named_collectors,
)
from ..._condor.syslog import goes_to_syslog, senders_of
from ..._node.commands import attempt
from ..._node.errors import NodeError
from ..._node.journal import Senders
from ..._node.sockets import unix_listeners
from ..._text import printable
from ..credentials.facts import WARNING_DAYS, Credentials
from ..evidence import Daemon, Evidence
from ..findings import CRITICAL, INFO, Finding
from ..for_the_pool import ask_roster
from ..gather import Host
from ..history.records import JOB_ID, Attempt, Node
from ..host.census import NEEDS_ROOT
from ..host.timers import timers_here
from ..interface import CredentialEnd, Roster
from ..logs.own import LOG_SETTINGS, uses_syslog
from ..pool.collectors import collectors_of
from ..rules.registry import diagnose
from .rejections import rejecting_peers

_TIMEOUT = 4
_SKEW = 55  # A daemon's own token lasts a minute.
_LOGS = tuple(f"{name}_LOG" for name in (*CORE_DAEMONS, "SHARED_PORT", "SHADOW"))
# A change to one of these can shut a host out of the pool, and leave no line in any log.
_CREDENTIALS = ("SEC_TOKEN_SYSTEM_DIRECTORY", "SEC_PASSWORD_DIRECTORY", "SEC_PASSWORD_FILE")
_SETTINGS = ("DEBUG_TIME_FORMAT", "UPDATE_INTERVAL", *LOG_SETTINGS, *_CREDENTIALS)
_DAEMON_OF = {"worker": "startd", "submit": "schedd", "central_manager": "collector"}
_MAY_KEEP_CALLERS_WAITING = {"negotiator", "shadow", "starter"}
_ESSENTIALS = {"Logs", "Sockets and daemons", NEEDS_ROOT.what}
_NO_ADDRESSES = {"127.0.0.1", "::1", "::", "0.0.0.0"}  # noqa: S104


class Order(NamedTuple):
    condor_config: str | None
    kinds: list[str]  # by the inventory
    cutoff: float
    may_call: bool  # the collector
    is_first: bool
    rejecting: frozenset[Address]
    expiry_warning_days: int = WARNING_DAYS


class Targets(NamedTuple):
    """What the watcher looks at."""

    daemons: tuple[Daemon, ...] = ()
    listeners: frozenset[int] = frozenset()  # the daemons', by inode
    ports: frozenset[int] = frozenset({DEFAULT_PORT})
    accounts: frozenset[int] = frozenset({0})
    log_folder: str = ""
    logs: tuple[str, ...] = ()
    master_log: str = ""
    shadow_log: str | Senders = ""
    syslog: Senders | None = None
    time_format: str = ""
    files: tuple[str, ...] = ()
    ad_file: str = ""
    collectors: tuple[NamedCollector, ...] = ()  # that are to get a server's summary
    drain: Drain = Drain()
    credentials: tuple[CredentialEnd, ...] = ()


class Outcome(NamedTuple):
    findings: list[Finding]
    is_complete: bool  # no finding can be missing for want of a check
    sees_all: bool  # the host's sockets, daemons and logs
    targets: Targets | None  # None while HTCondor's settings cannot be read
    node: Node
    ip_versions: set[int]  # that HTCondor advertises; empty while it does not run
    roster: Roster | None
    running: list[Attempt]
    rejecting: dict[Address, float]


def diagnose_for_watcher(order: Order) -> Outcome:
    try:
        follow_master(order.condor_config)
    except ConfigError as error:
        raise NodeError(str(error)) from None
    evidence = Evidence(time.time(), expiry_warning_days=order.expiry_warning_days)
    Host(evidence, _TIMEOUT).gather(order.cutoff, "faults" if order.may_call else "local faults")
    running = {each.name for each in evidence.daemons or ()}
    config = roster = None
    with contextlib.suppress(ConfigError):
        config = master_config(*_SETTINGS)
    findings = diagnose(evidence)
    if order.may_call:
        findings = [_or_its_clock(each) for each in findings]
    if not any(each.severity == CRITICAL and not each.passed for each in findings):
        findings += _missing_daemons(order.kinds, evidence)
        with contextlib.suppress(NodeError, ConfigError):
            roster = ask_roster() if "collector" in running else None
    shared = evidence.addresses.shared if evidence.addresses else None
    node = Node(
        machine=evidence.settings.machine if evidence.settings else "",
        kinds=order.kinds or [kind for kind, name in _DAEMON_OF.items() if name in running],
        addresses=sorted(evidence.own_hosts() - _NO_ADDRESSES),
        calls_from=evidence.calls_from,
        one_ip_version=[],
        timers=timers_here(running),
        interval=_interval(config) if "startd" in running else 300,
    )
    return Outcome(
        [each for each in findings if each.severity != INFO or each.id == "endpoint_busy"],
        is_complete=order.may_call and evidence.daemons is not None,
        sees_all=bool(config) and _ESSENTIALS.isdisjoint(each.what for each in evidence.unchecked),
        targets=_targets(config, evidence) if config else None,
        node=node,
        ip_versions={6 if each.is_ipv6 else 4 for each in shared.addresses} if shared else set(),
        roster=roster,
        running=list(_running_jobs()) if order.is_first and "schedd" in running else [],
        rejecting=rejecting_peers(evidence, order.rejecting, may_ask=order.may_call),
    )


def _or_its_clock(finding: Finding) -> Finding:
    """A login fails like any other when the clocks are apart."""
    if finding.id != "authentication_failed" or finding.severity != CRITICAL or finding.passed:
        return finding
    with contextlib.suppress(NodeError):
        # The tool works out what it prints, and the collector works out the constraint.
        for (own,) in status_rows("collector", "true", ["time()"], timeout=_TIMEOUT)[:1]:
            apart = f"time() - {own} > {_SKEW + _TIMEOUT} || {own} - time() > {_SKEW}"
            if own.isdecimal() and status_rows("collector", apart, ["Name"], timeout=_TIMEOUT):
                summary = "This host's clock and the collector's are apart, so its logins fail."
                return Finding(
                    "clock_skewed", CRITICAL, summary, {}, echoes=[finding, *finding.echoes]
                )
    return finding


def _missing_daemons(kinds: list[str], evidence: Evidence) -> Iterator[Finding]:
    for kind in ("worker", "submit") if evidence.daemons and evidence.settings else ():
        daemon = _DAEMON_OF[kind]
        is_listed = evidence.settings and daemon.upper() in evidence.settings.daemon_list
        if kind in kinds and not is_listed and daemon not in evidence.advertised():
            summary = f"The inventory has this host as a {kind} node, but it runs no {daemon}."
            fix = (
                f"Add {daemon.upper()} to DAEMON_LIST here and run condor_reconfig, or take the"
                " host out of that group."
            )
            yield Finding("not_in_pool", CRITICAL, summary, {}, fix, stops=[daemon])


def _interval(config: Config | None) -> int:
    with contextlib.suppress(ConfigError):
        return (
            Config(["UPDATE_INTERVAL"], "STARTD").integer("UPDATE_INTERVAL", 300) if config else 300
        )
    return 300


def _targets(config: Config, evidence: Evidence) -> Targets:
    listeners = {each.inode for each in evidence.connections if each.is_listening}
    with contextlib.suppress(OSError):
        listeners |= {each.inode for each in unix_listeners()}
    ports, accounts = {DEFAULT_PORT}, {0}
    collectors: list[NamedCollector] = []
    with contextlib.suppress(ConfigError):
        ports |= {each.port for each in named_collectors(config)}
        collectors = collectors_of()
    with contextlib.suppress(OSError):
        accounts.add(Path(config.text("LOG")).stat().st_uid)
    syslog = senders_of(config) if uses_syslog(config) else None
    has_shadows = any(each.name == "schedd" for each in evidence.daemons or ())
    in_journal = syslog if has_shadows and goes_to_syslog(config, "SHADOW_LOG") else None
    credentials = evidence.credentials or Credentials()
    files = (*map(config.text, (*_CREDENTIALS, "MASTER_ADDRESS_FILE")), *credentials.files)
    return Targets(
        daemons=tuple(evidence.daemons or ()),
        listeners=frozenset(
            inode
            for inode in listeners
            if (owner := evidence.owners.get(inode))
            if owner.is_daemon and owner.name not in _MAY_KEEP_CALLERS_WAITING
        ),
        ports=frozenset(ports | {evidence.settings.port} if evidence.settings else ports),
        accounts=frozenset(accounts),
        log_folder=config.text("LOG"),
        logs=tuple(filter(os.path.isabs, map(config.text, _LOGS))),
        master_log=config.text("MASTER_LOG"),
        shadow_log=in_journal or config.text("SHADOW_LOG"),
        syslog=syslog,
        time_format=config.text("DEBUG_TIME_FORMAT"),
        files=tuple(filter(None, files)),
        ad_file=config.text("SHARED_PORT_DAEMON_AD_FILE"),
        collectors=tuple(collectors),
        drain=evidence.drain,
        credentials=tuple(credentials.ends()),
    )


def _running_jobs() -> Iterator[Attempt]:
    """The log may no longer say when they began."""
    fields = ('strcat(ClusterId, ".", ProcId)', "JobCurrentStartDate", "RemoteHost", "StartdIpAddr")
    command = ("condor_q", "-allusers", "-constraint", "JobStatus == 2", "-af:t", *fields)
    for job, start, slot, address in as_rows(attempt(*command, timeout=20).stdout, len(fields)):
        if JOB_ID.fullmatch(job) and start.isdecimal() and (found := find_sinful(address)):
            machine = printable(slot.rpartition("@")[2]).lower()
            yield Attempt(job, int(start), machine, printable(found.primary.host))
