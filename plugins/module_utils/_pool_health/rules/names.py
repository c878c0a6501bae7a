"""Names that do not resolve, or resolve slowly."""

from __future__ import annotations

from collections.abc import Iterator

from ..._text import counted, name_a_few
from ..evidence import Evidence
from ..findings import INFO, RELOAD, RESTART, WARNING, Finding, slowness_of
from ..logs.bursts import (
    Burst,
    describe,
    has_stopped_coming,
    is_lasting,
    last_time,
    line_count,
    when,
)
from ..pool.registration import Verdict
from ..registration_faults import is_settled, registration_faults, severity_of_failed_updates

_HARMFUL_SECONDS = 5  # as long as one resolver takes to time out
_BLOCKING_SECONDS = 10  # as long as health waits for a daemon
_RECENT_SECONDS = 60
_COLLECTOR_FIX = (
    "Check the spelling in COLLECTOR_HOST and CONDOR_HOST, and that `getent hosts` finds the name"
    f" on this host. {RELOAD}"
)


def name_unresolved(evidence: Evidence) -> Iterator[Finding]:
    lines, unresolved = (
        evidence.seen("collector_unresolved"),
        registration_faults(evidence, Verdict.UNRESOLVED),
    )
    for each in unresolved:
        yield Finding(
            "name_unresolved",
            each.severity,
            f"The name of {each.collector} does not resolve here. {each.consequence}",
            {**each.facts, **describe(lines)},
            _COLLECTOR_FIX,
            explains=frozenset({("ccb_unregistered", each.host)}),
        ).logged_in(lines)
    if lines and not unresolved:
        names = _names(lines)
        yield Finding(
            "name_unresolved",
            severity_of_failed_updates(evidence) if is_lasting(lines) else WARNING,
            f"The collector's name, {name_a_few(names, 3)}, did not resolve {when(lines)}, so"
            " daemons could not call it.",
            {"names": names, **describe(lines)},
            _COLLECTOR_FIX,
            passed=is_settled(evidence, lines),
            explains=frozenset(("ccb_unregistered", name) for name in names),
        ).logged_in(lines)
    if lines := evidence.seen("host_unresolved"):
        yield Finding(
            "name_unresolved",
            WARNING,
            f"HTCondor could not look up this host's own name {when(lines)}.",
            {"names": _names(lines), **describe(lines)},
            "Put the host's name in DNS or /etc/hosts, or set NETWORK_HOSTNAME. " + RESTART,
            passed=evidence.has_restarted_since(lines),
        ).logged_in(lines)
    if lines := evidence.seen("name_mismatch"):
        names = _names(lines)
        yield Finding(
            "name_unresolved",
            INFO,
            f"These names do not resolve to their hosts' addresses: {name_a_few(names, 3)}. That"
            " matters only where an ALLOW or DENY setting has them.",
            {"names": names, **describe(lines)},
            "Make forward and reverse DNS agree, or take the names out of those settings.",
            passed=True,
        ).logged_in(lines)


def dns_slow(evidence: Evidence) -> Iterator[Finding]:
    lines = evidence.seen("slow_dns")
    if not lines:
        return
    seconds = sum(each.amount for each in lines)
    is_harmful = seconds >= _HARMFUL_SECONDS
    is_current = evidence.now - last_time(lines) < _RECENT_SECONDS
    blocked = {each.daemon for each in lines if each.amount >= _BLOCKING_SECONDS and is_current}
    is_mended = evidence.lookups_are_quick and has_stopped_coming(lines, evidence.now)
    yield Finding(
        "dns_slow",
        WARNING if is_harmful and not is_mended else INFO,
        f"{counted(line_count(lines), 'slow DNS lookup')} blocked daemons for at least"
        f" {seconds:,} s, {when(lines)}.{' The same lookups are quick now.' if is_mended else ''}",
        {
            "names": _names(sorted(lines, key=lambda each: -each.amount)),
            "seconds": seconds,
            **describe(lines),
        },
        passed=not is_harmful,
        explains=slowness_of(*blocked),
    ).logged_in(lines)


def _names(lines: list[Burst]) -> list[str]:
    return list(dict.fromkeys(each.subject for each in lines if each.subject))[:10]
