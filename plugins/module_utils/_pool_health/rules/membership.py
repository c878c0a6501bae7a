"""A pool whose daemons answer, and that still cannot run a job here."""

from __future__ import annotations

from collections.abc import Iterator

from ..._probe.prober import MTU
from ..._text import name_a_few
from ..evidence import Evidence
from ..findings import ANY, CRITICAL, RESTART, WARNING, Finding, Trail
from ..pool.standing import Verdict
from ..troubles import troubles

MTU_FIX = (
    "Give both hosts and every link between them one MTU, or let ICMP's `fragmentation needed` and"
    " `packet too big` through. `ping -M do -s SIZE` finds the size that passes."
)


def path_mtu(evidence: Evidence) -> Iterator[Finding]:
    for each in troubles(evidence, Verdict.UNREACHABLE):
        if each.outcome == MTU:
            yield Finding(
                "path_mtu",
                each.severity,
                f"Small packets reach {each.collector}, but full-size ones are lost: the MTU is"
                " lower somewhere on the way.",
                each.facts,
                MTU_FIX,
                explains=frozenset({("collector_unreachable", each.host)}),
                trail=Trail("dropped", "collector", (each.host,)),
            )


def not_in_pool(evidence: Evidence) -> Iterator[Finding]:
    if evidence.standings == [] and evidence.daemons:
        summary = "COLLECTOR_HOST names no collector, so this host joins no pool."
        fix = "Set CONDOR_HOST or COLLECTOR_HOST, and run condor_reconfig."
        yield Finding("not_in_pool", CRITICAL, summary, {}, fix, is_symptom=True)
    for each in troubles(evidence, Verdict.BROKEN)[:1]:
        summary = f"This host has no slot that works: {each.standings[0].said}"
        yield Finding(
            "not_in_pool",
            CRITICAL,
            summary,
            each.facts,
            f"Mend what the StartLog names. {RESTART}",
        )
    for each in troubles(evidence, Verdict.UNLISTED):
        yield Finding(
            "not_in_pool",
            each.severity,
            f"This host's {each.daemons} has no current ad in {each.collector}, which answers.",
            each.facts,
            "Run condor_reconfig here, which sends the ads at once. If they stay away, CollectorLog"
            " says why: COLLECTOR_REQUIREMENTS may reject them, or with UPDATE_COLLECTOR_WITH_TCP"
            " off they may be lost as UDP.",
            explains=frozenset({("collector_unreachable", ANY)}),
            trail=each.trail,
            is_symptom=True,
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
            "A central manager needs NEGOTIATOR in DAEMON_LIST, and running. Where HAD chooses the"
            " negotiator, HAD must run: HADLog says whom it chose.",
        )


def negotiator_rivalled(evidence: Evidence) -> Iterator[Finding]:
    if (found := evidence.negotiators) and found.rivals and found.at_work[1:]:
        yield Finding(
            "negotiator_rivalled",
            WARNING,
            f"{len(found.at_work)} negotiators are at work, on {name_a_few(found.at_work, 3)}. They"
            " give away the same slots, and each keeps priorities of its own.",
            {"negotiators": found.at_work, "without_a_share": found.rivals},
            "Keep one. Under HAD, the central managers must reach each other and have one HAD_LIST."
            " To split the pool on purpose, give each a NEGOTIATOR_SLOT_CONSTRAINT.",
        )
