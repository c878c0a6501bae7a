"""A pool whose daemons answer, and that still cannot run a job here."""

from __future__ import annotations

from collections.abc import Iterator

from ..._probe.prober import MTU
from ..._text import name_a_few
from ..evidence import Evidence
from ..findings import ANY, CRITICAL, RELOAD, RESTART, WARNING, Calls, Finding
from ..pool.registration import Verdict
from ..registration_faults import registration_faults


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
    rejected = evidence.seen("session_rejected")
    why = " It has restarted, and rejected the session of the last update." if rejected else ""
    for each in registration_faults(evidence, Verdict.UNLISTED):
        yield Finding(
            "not_in_pool",
            each.severity,
            f"This host's {each.daemons} has no current ad in {each.collector}, which answers."
            + why,
            each.facts,
            "Run condor_reconfig here, which sends the ads at once. If they stay away, CollectorLog"
            " says why: COLLECTOR_REQUIREMENTS may reject them, or with UPDATE_COLLECTOR_WITH_TCP"
            " off they may be lost as UDP. After a change to either, run condor_reconfig there and"
            " then here.",
            explains=frozenset({("collector_unreachable", ANY)}),
            calls=each.calls,
        )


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
