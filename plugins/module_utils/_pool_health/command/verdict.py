"""What `poolnet-health now` adds to this host's own check, so that a monitor misses nothing."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from ..._condor.drain import RETIRED
from ..._node.errors import NodeError
from ..evidence import Evidence
from ..findings import INFO, RANK, Finding, Unchecked, iso_time
from ..fleet.published import as_finding
from ..health import Checked
from ..history.incidents import Incident
from ..history.local import name_of
from ..history.past import not_known_to_last, was_watching
from ..pool.collectors import as_pool, ask, collectors_of
from ..pool.slots import FILLING, are_filling, lists_a_slot, no_slot
from ..rules.registry import diagnose

Additions = tuple[list[Finding], list[Unchecked]]


def open_incidents(checked: Checked) -> Additions:
    """Those that are worse than all that the check has found. The watcher also probes paths."""
    past, history = checked.past, checked.history
    if not (past and history) or checked.evidence.drain.state == RETIRED:
        return [], []
    worst = max((RANK[each.severity] for each in checked.findings), default=RANK[INFO])
    missed = [e for e in past.incidents if e.end is None and RANK[e.cause.severity] > worst]
    if any(each.peers for each in missed):
        passed = [each for each in diagnose(checked.evidence) if each.passed]
        missed = [each for each in missed if not _is_mended(each, passed)]
    if missed and not was_watching(history, past.period.end):
        return [], [not_known_to_last(missed[0].cause.id)]
    found = [(each.start, as_finding(each, name_of(history))) for each in missed]
    return [
        replace(each, summary=f"{each.summary} The watcher has seen it since {iso_time(start)}.")
        for start, each in found
    ], []


def _is_mended(incident: Incident, passed: list[Finding]) -> bool:
    """The longer a fault lasts, the less often the watcher looks. This check has just looked."""
    return bool(incident.peers) and any(
        each.id == incident.cause.id
        and (each.last or 0) >= incident.start
        and set(each.peers) >= set(incident.peers)
        for each in passed
    )


def lack_of_slots(evidence: Evidence) -> Additions:
    """On a server. A collector without a negotiator, such as a CE's, needs no slots."""
    if not (evidence.negotiators and evidence.negotiators.at_work):
        return [], []
    empty = []
    for collector in collectors_of():
        with contextlib.suppress(NodeError):  # The check has reported one that does not answer.
            if ask(collector, lists_a_slot):
                return [], []
            empty.append(as_pool(collector))
    if not empty:
        return [], []
    return ([], [FILLING]) if are_filling(empty) else ([no_slot()], [])
