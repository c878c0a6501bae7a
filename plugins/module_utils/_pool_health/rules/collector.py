"""A collector that this host's daemons cannot update."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._cedar.sinful import Address
from ..evidence import Evidence
from ..failed_calls import UNANSWERED, FailedCalls, calls_to_collectors
from ..findings import ANY, CRITICAL, INFO, THIS_HOST, Finding
from ..logs.sightings import coinciding, describe, is_lasting, last_time, latest, when

_MAX_COLLECTORS = 5
_REFUSES = (
    "refuses connections",
    (
        "Check that HTCondor runs on the central manager, and that COLLECTOR_HOST here gives the"
        " port on which it listens. If both hold, a firewall rejects this host."
    ),
)
_IS_SILENT = (
    "does not answer",
    (
        "If the central manager is up, a firewall or a route loses this host's packets. Check that"
        " poolnet_addresses has every address of this host, and run site.yml."
    ),
)
_HANGS_UP = (
    "does not take this host's updates",
    (
        "No connection to it failed, so the reason is on the central manager: run health there, and"
        " read its CollectorLog and SharedPortLog at these times."
    ),
)


def collector_unreachable(evidence: Evidence) -> Iterator[Finding]:
    calls = calls_to_collectors(evidence)
    findings = [_finding(evidence, address, each) for address, each in calls.items()]
    yield from sorted(findings, key=lambda each: each.passed)[:_MAX_COLLECTORS]


def _finding(evidence: Evidence, address: Address, calls: FailedCalls) -> Finding:
    lines = calls.lines
    failures = [each for each in lines if each.signature in {"refused", *UNANSWERED}]
    reason = latest(failures).signature if failures else ""
    symptom, fix = _REFUSES if reason == "refused" else _IS_SILENT if reason else _HANGS_UP
    named = coinciding(evidence.seen("collector_call_failed"), lines)
    name = re.sub(r":\d+$", "", latest(named).subject) if named else ""
    who = f"The collector {name} at {address}" if name else f"The collector at {address}"
    facts = {"collector": str(address), "name": name, **describe(failures or lines)}
    callers = {(each.daemon, address.port) for each in lines}
    answered = callers & evidence.answered_since(address.host, last_time(lines))
    is_back = bool(answered) and not calls.dialling
    if not (calls.dialling or is_lasting(lines)):
        return Finding(
            "collector_unreachable",
            INFO,
            f"{who} could not be reached {when(lines)}. A restart of it does that.",
            facts,
            fix,
            passed=True,
            doubt="" if is_back else _doubt(evidence, address, calls),
        )
    is_here = address.host in evidence.own_hosts()
    return Finding(
        "collector_unreachable",
        CRITICAL,
        f"{who} {symptom}: calls failed {when(lines)}.",
        facts,
        fix,
        passed=is_back,
        subject=THIS_HOST if is_here else address.host,
        explains=frozenset(
            {("peer_unreachable", address.host)}
            | {
                ("ccb_unregistered", ANY)
                for broker in _brokers(evidence)
                if broker in {address.host, name}
            }
        ),
    )


def _brokers(evidence: Evidence) -> set[str]:
    return {each.host for each in evidence.seen("ccb_failed")}


def _doubt(evidence: Evidence, address: Address, calls: FailedCalls) -> str:
    if coinciding(calls.lines, evidence.seen("we_are_denied", "we_are_unproven", "listen_failed")):
        return ""  # Another rule reports why it failed.
    return (
        f"Whether the collector is back: a call to {address} failed {when(calls.lines)}, and none"
        " is known to have worked since. Daemons try again within five minutes."
    )
