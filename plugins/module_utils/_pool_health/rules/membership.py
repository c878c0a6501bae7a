"""A pool whose daemons answer, and that still cannot run a job here."""

from __future__ import annotations

from collections.abc import Iterator

from ..._probe.prober import MTU
from ..._text import name_a_few
from ..evidence import Evidence
from ..explain.matcher import ONE_UPDATE
from ..findings import ANY, CRITICAL, RELOAD, RESTART, WARNING, Calls, Finding
from ..logs.bursts import last_time
from ..pool.registration import Verdict
from ..registration_faults import registration_faults

_UNLISTED_FIX = (
    "Run condor_reconfig here, which sends the ads at once. If they stay away, CollectorLog says"
    " why: COLLECTOR_REQUIREMENTS may reject them, or with UPDATE_COLLECTOR_WITH_TCP off they may"
    " be lost as UDP. After a change to either, run condor_reconfig there and then here."
)
_SKIPPED_FIX = (
    "That ends by itself within DEAD_COLLECTOR_MAX_AVOIDANCE_TIME, an hour by default, and no"
    " reconfig ends it sooner. A lower value counts from the daemon's next start."
)


def path_mtu(evidence: Evidence) -> Iterator[Finding]:
    for each in registration_faults(evidence, Verdict.UNREACHABLE):
        if each.outcome == MTU:
            yield Finding(
                "path_mtu",
                each.severity,
                f"Small packets reach {each.collector}, but full-size ones are lost: the MTU is"
                " lower somewhere on the way.",
                each.facts,
                explains=frozenset({("collector_unreachable", each.host)}),
                calls=Calls("dropped", "collector", (each.host,)),
            )


def not_in_pool(evidence: Evidence) -> Iterator[Finding]:
    if evidence.registrations == [] and evidence.daemons:
        summary = "COLLECTOR_HOST names no collector, so this host joins no pool."
        fix = f"Set CONDOR_HOST or COLLECTOR_HOST. {RELOAD}"
        yield Finding("not_in_pool", CRITICAL, summary, {}, fix)
    for each in registration_faults(evidence, Verdict.BROKEN)[:1]:
        summary = f"This host has no slot that works: {each.registrations[0].said}"
        yield Finding(
            "not_in_pool",
            CRITICAL,
            summary,
            each.facts,
            f"Mend what the StartLog names. {RESTART}",
        )
    for each in registration_faults(evidence, Verdict.UNLISTED):
        why, fix = _why_unlisted(evidence, each.host)
        yield Finding(
            "not_in_pool",
            each.severity,
            f"This host's {each.daemons} has no current ad in {each.collector}, which answers."
            + why,
            each.facts,
            fix,
            explains=frozenset({("collector_unreachable", ANY)}),
            calls=each.calls,
        )


def _why_unlisted(evidence: Evidence, collector: str) -> tuple[str, str]:
    """What the logs say of it, and the fix."""
    updates = (each for each in evidence.seen("update_failed") if each.host == collector)
    skipped = [each for each in updates if "timed out in the past" in each.sample]
    if skipped and evidence.now - last_time(skipped) < ONE_UPDATE:
        return " HTCondor skips that collector, since a call to it once timed out.", _SKIPPED_FIX
    if evidence.seen("session_rejected"):
        return " It has restarted, and rejected the session of the last update.", _UNLISTED_FIX
    return "", _UNLISTED_FIX


def negotiator_missing(evidence: Evidence) -> Iterator[Finding]:
    if (found := evidence.negotiators) and not found.at_work:
        why = "none is listed"
        if found.gone:
            why = f"the one on {name_a_few(found.gone, 3)} is listed, and does not answer"
        elif found.is_unconfigured:
            why += ", and no central manager has one in DAEMON_LIST"
        yield Finding(
            "negotiator_missing",
            CRITICAL,
            f"Nobody negotiates, so no job starts: {why}.",
            {"listed": found.gone},
        )


def negotiator_rivalled(evidence: Evidence) -> Iterator[Finding]:
    if (found := evidence.negotiators) and found.rivals and found.at_work[1:]:
        yield Finding(
            "negotiator_rivalled",
            WARNING,
            f"{len(found.at_work)} negotiators are at work, on {name_a_few(found.at_work, 3)}. They"
            " give away the same slots, and each keeps priorities of its own.",
            {"negotiators": found.at_work, "without_a_share": found.rivals},
        )
