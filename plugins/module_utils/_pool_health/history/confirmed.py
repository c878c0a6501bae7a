"""A job can put lines into the logs of its shadow and its starter, so the watcher must agree."""

from __future__ import annotations

from dataclasses import replace

from ..catalogue import kind_of
from ..evidence import Evidence
from ..explain.matcher import NOTICED_LATE
from ..findings import INFO, Finding
from ..logs.bursts import Burst
from ..logs.signatures import EVENTS
from ..rules.registry import diagnose
from .past import was_watching
from .records import History, read_episode

# A job can make its own transfer fail as easily as it can say so, and an event raises nothing.
_NEED_NO_WITNESS = {"transfer_failed", *EVENTS}
_UNCONFIRMED = (
    "The watcher saw nothing of it: only a shadow's or a starter's log did, where a job can write."
)


def confirmed_findings(evidence: Evidence, history: History | None) -> list[Finding]:
    """What rests on such lines alone is `info`, unless no watcher was there to judge them."""
    findings = diagnose(evidence)
    if history is None:
        return findings
    # The watcher's own failed calls come from these same lines.
    episodes = (each for each in history["episodes"] if each["id"] != "peer_unreachable")
    troubles = [each for each in map(read_episode, episodes) if each.peers]
    believed = [each for each in evidence.bursts if _is_believed(each, history, troubles)]
    if len(believed) == len(evidence.bursts):
        return findings
    confirmed = diagnose(replace(evidence, bursts=believed))
    known = {each.id for cause in confirmed for each in (cause, *cause.echoes) if _is_alarm(each)}
    doubted = [each for each in findings if _is_alarm(each) and each.id not in known]
    return [*confirmed, *map(_only_shown, doubted)] if doubted else findings


def _is_believed(lines: Burst, history: History, troubles: list[Finding]) -> bool:
    if not lines.is_open_to_jobs or lines.signature in _NEED_NO_WITNESS:
        return True
    if lines.last and not was_watching(history, lines.last):
        return True
    first, last = (lines.first or 0) - kind_of("jobs_lost").trails, (lines.last or 0) + NOTICED_LATE
    peers = {lines.host, lines.machine} - {""}
    return any(
        each.start <= last and first <= each.end and not (peers and peers.isdisjoint(each.peers))
        for each in troubles
    )


def _is_alarm(finding: Finding) -> bool:
    return finding.severity != INFO and not finding.passed


def _only_shown(finding: Finding) -> Finding:
    summary = f"{finding.summary} {_UNCONFIRMED}"
    return replace(
        finding, severity=INFO, summary=summary, calls=None, stops=(), echoes=(), doubt=None
    )
