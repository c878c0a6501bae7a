"""Tells which warnings are only the log lines of an incident that the watcher saw end."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..catalogue import PATHS, kind_of
from ..evidence import Evidence
from ..findings import INFO, WARNING, Finding
from ..rules.registry import diagnose
from .periods import SAME_BURST, bursts_of
from .records import History, Span

_QUIET, _LONGEST_PAUSE = 12, 600


def marked_if_over(
    findings: Sequence[Finding], evidence: Evidence, history: History | None
) -> list[Finding]:
    ended: dict[str, list[Span]] = {}
    for episode in history["episodes"] if history else ():
        if episode["end"] is None and episode["severity"] == INFO:
            continue
        if episode["end"] is None:
            return list(findings)
        for each in (episode["id"], *episode.get("echoes", ())):
            ended.setdefault(each, []).append((episode["start"], episode["end"]))
    # A worker records no lost jobs, since only a starter's log tells of them.
    cuts = [span for each in PATHS for span in ended.get(each, ())]
    ended.setdefault(
        "jobs_lost", [(start, end + kind_of("jobs_lost").trails) for start, end in cuts]
    )
    over = [each for each in findings if _has_ended(each, ended.get(each.id, []), evidence.now)]
    without_logs = diagnose(replace(evidence, bursts=[])) if over else []
    still = {fault.id for each in without_logs if not each.passed for fault in _faults(each)}
    if not evidence.lookups_are_quick:  # The watcher saw only that no daemon asked again.
        still.add("dns_slow")
    return [
        _marked(each) if each in over and still.isdisjoint(f.id for f in _faults(each)) else each
        for each in findings
    ]


def _faults(finding: Finding) -> list[Finding]:
    return [each for each in (finding, *finding.echoes) if each.severity != INFO]


def _has_ended(finding: Finding, episodes: list[Span], now: float) -> bool:
    if finding.severity != WARNING or finding.passed or not finding.last or not episodes:
        return False
    bursts = bursts_of(episodes)
    # A fault that repeats is over only once its next turn has passed without it.
    pauses = [later[0] - earlier[1] for earlier, later in zip(bursts, bursts[1:])]
    quiet = 1.5 * pauses[-1] if pauses[1:] and max(pauses[-2:]) < _LONGEST_PAUSE else _QUIET
    return finding.last <= min(bursts[-1][1] + SAME_BURST, now - quiet)


def _marked(finding: Finding) -> Finding:
    return replace(
        finding,
        summary=f"{finding.summary} The watcher saw it end.",
        is_over=True,
        echoes=[replace(each, is_over=True) for each in finding.echoes],
    )
