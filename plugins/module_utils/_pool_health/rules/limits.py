"""Backlogs, descriptors, disks and the connection tracking table."""

from __future__ import annotations

from collections.abc import Iterator

from ..._pool_sysctl.model import CONNTRACK_MAX, SAFETY_LEVEL
from ..._pool_sysctl.plan import CONDOR_DEFAULTS
from ..evidence import Evidence, Gauge
from ..findings import CRITICAL, RESTART, WARNING, Finding, doubled, slowness_of
from ..interface import Severity
from ..logs.bursts import describe, latest

_NEAR, _AT = 0.8, 0.95
_HALF_THE_MOST = 32767  # of a backlog


def listen_overflow(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.connections:
        daemon = evidence.daemon_with(each) if each.is_listening else ""
        dropped = evidence.new_drops.get(each.inode, 0)
        is_overflowing = dropped > 0 or each.unread > each.unsent
        if daemon and (is_overflowing or each.drops):
            yield Finding(
                "listen_overflow",
                CRITICAL,
                f"The kernel has dropped {each.drops + dropped:,} packets for the {daemon} at"
                f" {each.local}, where {each.unread:,} connections wait against a backlog of"
                f" {each.unsent:,}.",
                {
                    "daemon": daemon,
                    "queue_depth": each.unread,
                    "backlog": each.unsent,
                    "dropped_while_watched": dropped,
                    "dropped_since_start": each.drops + dropped,
                },
                passed=not is_overflowing,
                subject=daemon,
                cure=doubled("SOCKET_LISTEN_BACKLOG", min(each.unsent, _HALF_THE_MOST)),
            )


def backlog_capped(evidence: Evidence) -> Iterator[Finding]:
    ceiling = evidence.kernel.get("net.core.somaxconn")
    if evidence.settings and ceiling and ceiling < evidence.settings.backlog:
        wanted = evidence.settings.backlog
        yield Finding(
            "backlog_capped",
            WARNING,
            f"SOCKET_LISTEN_BACKLOG is {wanted:,}, but net.core.somaxconn caps it at {ceiling:,}.",
            {"backlog": wanted, "somaxconn": ceiling},
        )


def descriptors_low(evidence: Evidence) -> Iterator[Finding]:
    for each in evidence.daemons or ():
        setting = _limit_of(each.name)
        if severity := _pressure(
            Gauge(each.descriptors, int(SAFETY_LEVEL * each.descriptor_limit))
        ):
            yield Finding(
                "descriptors_low",
                severity,
                f"The {each.name} has {each.descriptors:,} of its {each.descriptor_limit:,}"
                " descriptors open. HTCondor turns connections away at 80%.",
                {"daemon": each.name, "used": each.descriptors, "limit": each.descriptor_limit},
                _more_descriptors(each.name),
                subject=each.name,
                explains=slowness_of(each.name) if severity == CRITICAL else frozenset(),
                cure=doubled(setting, each.descriptor_limit) if setting in CONDOR_DEFAULTS else {},
            )
    if lines := evidence.seen("descriptors"):
        facts = describe(lines)
        summary = f"{', '.join(facts['logs'])}: descriptors ran out, last at {facts['last']}."
        fix, passed = _more_descriptors(latest(lines).daemon), evidence.has_restarted_since(lines)
        yield Finding("descriptors_low", WARNING, summary, facts, fix, passed).logged_in(lines)
    if (files := evidence.open_files) and (severity := _pressure(files)):
        yield Finding(
            "descriptors_low",
            severity,
            f"The host has {files.used:,} files open, of the {files.limit:,} in fs.file-max.",
            files._asdict(),
            "Raise fs.file-max in pool_sysctl_overrides, and run site.yml.",
            cure=doubled("fs.file-max", files.limit),
        )


def _limit_of(daemon: str) -> str:
    return f"{daemon.upper()}_MAX_FILE_DESCRIPTORS"


def _more_descriptors(daemon: str) -> str:
    """A daemon reads its limit as it starts, and site.yml restarts only for those that it sets."""
    setting = _limit_of(daemon)
    if setting in CONDOR_DEFAULTS:
        return (
            f"Set poolnet_running_jobs and poolnet_pool_size, or {setting} in"
            " pool_sysctl_overrides, and run site.yml with shared_port_restart=true."
        )
    return (
        f"Raise {setting} where it is set, or put it in poolnet_condor_settings and run site.yml."
        f" {RESTART}"
    )


def conntrack_full(evidence: Evidence) -> Iterator[Finding]:
    if (table := evidence.conntrack) and (severity := _pressure(table)):
        yield Finding(
            "conntrack_full",
            severity,
            f"The connection tracking table holds {table.used:,} of {table.limit:,} entries. When"
            " it is full, the kernel drops new connections.",
            table._asdict(),
            cure=doubled(CONNTRACK_MAX, table.limit),
        )


def disk_full(evidence: Evidence) -> Iterator[Finding]:
    if folders := evidence.full_folders:
        named = " and ".join(f"{setting} ({path})" for setting, path in folders.items())
        summary = f"The disk of {named} is full."
        yield Finding("disk_full", CRITICAL, summary, {"folders": folders})


def _pressure(gauge: Gauge) -> Severity | None:
    share = gauge.used / gauge.limit if gauge.limit else 0
    return CRITICAL if share >= _AT else WARNING if share >= _NEAR else None
