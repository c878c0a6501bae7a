"""Runs the health engine for the watcher, and tells it what to keep an eye on until next time."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ..._condor.collector import status_rows
from ..._condor.config import Config, ConfigError
from ..._condor.environment import follow_master
from ..._condor.layout import master_config
from ..._node.errors import NodeError
from ..._pool_watch.gate import why_bypassed
from ..catalogue import JOBS
from ..evidence import Evidence
from ..findings import CRITICAL, INFO, Calls, Finding
from ..fleet.pool_checks import runs_no_daemon
from ..for_the_pool import ask_roster
from ..gate.keeper import Startd
from ..gather import Host
from ..history.records import Node, no_node
from ..host.census import NEEDS_ROOT
from ..host.timers import timers_here
from ..interface import Roster
from ..logs.bursts import OTHERS, by_host
from ..rules.registry import diagnose
from .settings import Settings
from .targets import SETTINGS, Targets, targets_of

_TIMEOUT = 4
_SKEW = 55  # A daemon's own token lasts a minute.
_DAEMON_OF = {"worker": "startd", "submit": "schedd", "central_manager": "collector"}
_ESSENTIALS = {"Logs", "Sockets and daemons", NEEDS_ROOT.what}
_NO_ADDRESSES = {"127.0.0.1", "::1", "::", "0.0.0.0"}  # noqa: S104
_MEASURED = {"peer_unreachable", "disk_full", *JOBS}  # by the watcher itself
_FAILED_CALLS = ("timed_out", "no_route", "refused", "went_silent", "not_reversed")
_MAX_PEERS = 20


class Order(NamedTuple):
    settings: Settings
    cutoff: float
    may_call: bool  # the collector


class Outcome(NamedTuple):
    findings: list[Finding]
    sees_all: bool  # the host's sockets, daemons and logs
    has_failed_to_start: bool
    targets: Targets | None  # None while HTCondor's settings cannot be read
    node: Node
    ip_versions: set[int]  # that HTCondor advertises; empty while it does not run
    roster: Roster | None
    startd: Startd | None  # None without a gate


def diagnose_for_watcher(order: Order) -> Outcome:
    settings, config, roster = order.settings, None, None
    try:
        follow_master(settings.condor_config)
    except ConfigError as error:
        raise NodeError(str(error)) from None
    evidence = Evidence(time.time(), expiry_warning_days=settings.expiry_warning_days)
    Host(evidence, _TIMEOUT).gather(order.cutoff, "faults" if order.may_call else "local faults")
    with contextlib.suppress(ConfigError):
        config = master_config(*SETTINGS)
    trusted = [each for each in evidence.bursts if not each.is_open_to_jobs]
    findings = [
        _or_its_clock(each) if order.may_call else each
        for each in diagnose(replace(evidence, bursts=trusted))
        if each.id not in _MEASURED and (each.severity != INFO or each.id == "endpoint_busy")
    ]
    if not any(each.severity == CRITICAL and not each.passed for each in findings):
        findings += _missing_daemons(settings.kinds, evidence)
        if any(each.name == "collector" for each in evidence.daemons or ()):
            with contextlib.suppress(NodeError, ConfigError):
                roster = ask_roster()
    shared = evidence.addresses.shared if evidence.addresses else None
    return Outcome(
        [*findings, *_failed_calls(evidence)],
        sees_all=bool(config) and _ESSENTIALS.isdisjoint(each.what for each in evidence.unchecked),
        has_failed_to_start=not config or any(evidence.last_words.values()),
        targets=targets_of(config, evidence) if config else None,
        node=_node(settings.kinds, evidence),
        ip_versions={6 if each.is_ipv6 else 4 for each in shared.addresses} if shared else set(),
        roster=roster,
        startd=_startd() if config and settings.has_gate else None,
    )


def _startd() -> Startd:
    names = "EXECUTE", "STARTD_LOG", "STARTER"
    execute, log, starter = map(Config(names, "STARTD").text, names)
    return Startd(execute, log, starter, why_bypassed())


def _failed_calls(evidence: Evidence) -> Iterator[Finding]:
    """HTCondor's own lines about each peer. They are quoted under a cause, and are never one."""
    for peer, lines in list(by_host(evidence.seen(*_FAILED_CALLS)).items())[:_MAX_PEERS]:
        if peer != OTHERS:
            summary, calls = f"HTCondor's calls to {peer} failed.", Calls("failed", "", (peer,))
            found = Finding(
                "peer_unreachable", INFO, summary, {}, "None.", subject=peer, calls=calls
            )
            yield replace(found.logged_in(lines), jobs=())


def _node(kinds: list[str], evidence: Evidence) -> Node:
    running, node = {each.name for each in evidence.daemons or ()}, no_node()
    node["machine"] = evidence.settings.machine if evidence.settings else ""
    node["kinds"] = kinds or [kind for kind, name in _DAEMON_OF.items() if name in running]
    node["addresses"] = sorted(evidence.own_hosts() - _NO_ADDRESSES)
    node["calls_from"] = evidence.calls_from or next(iter(evidence.calling_addresses()), "")
    node["timers"] = timers_here(running)
    node["is_behind_ccb"] = bool(evidence.settings and evidence.settings.ccb_address)
    if "startd" in running:
        with contextlib.suppress(ConfigError):
            node["interval"] = Config(["UPDATE_INTERVAL"], "STARTD").integer("UPDATE_INTERVAL", 300)
    return node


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
            yield replace(runs_no_daemon(kind, daemon), stops=[daemon])
