"""A collector that this host's daemons cannot update."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._cedar.sinful import Address
from ..._probe.prober import CLOSED, DROPPED, MTU, REFUSED, SILENT
from ..evidence import SHARED_PORT, Evidence
from ..failed_calls import UNANSWERED, FailedCalls, calls_to_collectors, failed_logins
from ..findings import ANY, INFO, THIS_HOST, Calls, Echoes, Finding, Unchecked
from ..logs.bursts import Burst, coinciding, describe, is_lasting, last_time, latest, when
from ..pool.registration import Registration, Verdict
from ..registration_faults import (
    RegistrationFault,
    is_settled,
    registration_faults,
    severity_of_failed_updates,
)

_MAX_COLLECTORS = 5
_REFUSES = (
    "refuses connections",
    (
        "Check that HTCondor runs on the central manager, and that COLLECTOR_HOST here gives the"
        " port on which it listens; after a change to it, run condor_reconfig. If both hold, a"
        " firewall rejects this host."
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
_HAS_RESTARTED = (
    "has restarted, and rejects this host's earlier sessions",
    "Each daemon is listed again with its next update but one. condor_reconfig here is quicker.",
)
_BY_OUTCOME = {
    REFUSED: _REFUSES,
    DROPPED: _IS_SILENT,
    CLOSED: (
        "is not behind that port, which is open",
        (
            "Start the collector there, or correct the port or the `sock` in COLLECTOR_HOST here"
            " and run condor_reconfig."
        ),
    ),
    SILENT: ("takes connections, and does not answer", "Run health on the central manager."),
}


def collector_unreachable(evidence: Evidence) -> Iterator[Finding]:
    calls = calls_to_collectors(evidence)
    for each in registration_faults(evidence, Verdict.UNREACHABLE):
        if each.outcome != MTU:
            logged = calls.pop(
                Address(each.host, each.registrations[0].collector.port), FailedCalls()
            )
            yield _fails_now(evidence, each, logged)
    findings = [_finding(evidence, address, each) for address, each in calls.items()]
    yield from sorted(findings, key=lambda each: each.passed)[:_MAX_COLLECTORS]


def _fails_now(evidence: Evidence, fault: RegistrationFault, calls: FailedCalls) -> Finding:
    symptom, fix = _BY_OUTCOME[fault.outcome]
    return Finding(
        "collector_unreachable",
        fault.severity,
        f"T{fault.collector[1:]} {symptom}. {fault.consequence}",
        {**fault.facts, **describe(calls.lines)},
        fix,
        subject=fault.subject,
        explains=_echoes(evidence, fault.host, fault.registrations[0].collector.host),
        calls=fault.calls,
    ).logged_in(calls.lines)


def _finding(evidence: Evidence, address: Address, calls: FailedCalls) -> Finding:
    lines = calls.lines
    failures = [each for each in lines if each.signature in {"refused", *UNANSWERED}]
    reason = latest(failures).signature if failures else ""
    symptom, fix = _REFUSES if reason == "refused" else _IS_SILENT if reason else _HANGS_UP
    if not reason and coinciding(evidence.seen("session_rejected"), lines):
        symptom, fix = _HAS_RESTARTED
    named = coinciding(evidence.seen("collector_call_failed"), lines)
    name = re.sub(r":\d+$", "", latest(named).subject) if named else ""
    who = f"The collector {name} at {address}" if name else f"The collector at {address}"
    facts = {"collector": str(address), "name": name, **describe(failures or lines)}
    callers = {(each.daemon, address.port) for each in lines}
    answered = callers & evidence.answered_since(address.host, last_time(lines))
    is_back = (bool(answered) and not calls.dialling) or is_settled(evidence, lines)
    is_back |= _has_a_broker_since(evidence, lines)
    if asked := [each for each in evidence.registrations or () if each.address == address]:
        is_back = all(map(_answers if reason else _took_the_ad, asked))
    if not (calls.dialling or is_lasting(lines)):
        is_known = bool(asked) and all(each.verdict is not Verdict.UNKNOWN for each in asked)
        return Finding(
            "collector_unreachable",
            INFO,
            f"{who} could not be reached {when(lines)}. A restart of it does that.",
            facts,
            fix,
            passed=True,
            doubt=None if is_back or is_known else _doubt(evidence, address, calls),
        ).logged_in(lines)
    is_here = address.host in evidence.own_hosts()
    return Finding(
        "collector_unreachable",
        severity_of_failed_updates(evidence),
        f"{who} {symptom}: calls failed {when(lines)}.",
        facts,
        fix,
        passed=is_back,
        subject=THIS_HOST if is_here else address.host,
        explains=_echoes(evidence, address.host, name),
        calls=Calls("dropped" if reason in UNANSWERED else "failed", "collector", (address.host,)),
    ).logged_in(lines)


def _has_a_broker_since(evidence: Evidence, lines: list[Burst]) -> bool:
    """The shared port daemon calls a collector only as its CCB broker."""
    is_for_ccb = all(each.daemon == SHARED_PORT for each in lines)
    return is_for_ccb and last_time(evidence.seen("ccb_registered")) >= last_time(lines) > 0


def _answers(registration: Registration) -> bool:
    return registration.verdict is not Verdict.UNREACHABLE


def _took_the_ad(registration: Registration) -> bool:
    return registration.verdict is Verdict.ACCEPTED


def _echoes(evidence: Evidence, host: str, name: str) -> Echoes:
    is_broker = {each.host for each in evidence.seen("ccb_failed")} & {host, name}
    of_ccb = {("ccb_unregistered", ANY)} if is_broker else set()
    return frozenset({("peer_unreachable", host)} | of_ccb)


def _doubt(evidence: Evidence, address: Address, calls: FailedCalls) -> Unchecked | None:
    causes = evidence.seen("we_are_denied", "listen_failed") + failed_logins(evidence)
    if coinciding(calls.lines, causes):
        return None  # Another rule reports why it failed.
    return Unchecked(
        "Whether the collector is back",
        f"a call to {address} failed {when(calls.lines)}, and none is known to have worked since."
        " Daemons try again within five minutes.",
    )
