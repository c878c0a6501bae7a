"""Has a suspicion diagnosed, and turns what is found into sightings."""

from __future__ import annotations

import logging
import math
import random
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..._node.errors import NodeError
from ..catalogue import kind_of
from ..findings import CRITICAL, INFO, Finding
from ..history.periods import SAME_BURST, bursts_of
from ..history.records import OF_ITS_PEER
from .diagnosis import Order, Outcome, diagnose_for_watcher
from .episodes import CONFIRMED, Episodes, Sighting
from .errands import Errand
from .settings import Settings
from .suspicion import Suspicion

_SOURCE = "diagnosis"
_LOGS_READ = 150  # Some faults show only in a minute of lines.
_FOR_A_DIAGNOSIS = 120
# Nothing on a host shows that a date has come, that its keytab is stale or that the KDC is gone.
# In a large pool a worker waits longer: up to five hours in the largest.
_ROUTINE = 900
_MAX_UNLISTED = 50
_UNLISTED_FIX = (
    "CollectorLog on the central manager says why: COLLECTOR_REQUIREMENTS may reject its ads."
    " Otherwise see whether its startd runs."
)
_log = logging.getLogger(__name__)


class _Running(NamedTuple):
    errand: Errand[Outcome]
    order: Order
    onset: float  # this and what follows are monotonic
    began: float
    last_change: float
    signs: set[str]


class Diagnoser:
    def __init__(self, settings: Settings, episodes: Episodes) -> None:
        self._settings, self._episodes, self._started = settings, episodes, time.monotonic()
        self.suspicion = Suspicion(self._started)
        self.can_diagnose: bool | None = None
        self.running: _Running | None = None
        self._routine_due = self._started + self._routine_pause()
        self._needs_the_collector = False  # to see whether what it showed is over
        self._with_slots: set[str] = set()
        self._collectors: set[int] = set()

    @property
    def has_open_findings(self) -> bool:
        return any(key[0] == _SOURCE for key in self._episodes.lasting)

    def look(self, moment: float) -> Outcome | None:
        """Return a diagnosis that has just ended."""
        if not self.running:
            self._begin_if_due(moment)
        elif self.running.errand.is_done():
            running, self.running = self.running, None
            try:
                return self._take(running.errand.result(), running, moment)
            except NodeError as error:
                if self.can_diagnose is not False:
                    _log.error("This host cannot be diagnosed: %s", error)
                self.can_diagnose = False
                self.suspicion.look_again(moment, at_once=False)
        return None

    def _begin_if_due(self, moment: float) -> None:
        settings, suspicion = self._settings, self.suspicion
        if is_routine := moment >= self._routine_due:
            suspicion.look_again(moment, at_once=True)
        if not suspicion.is_due(moment):
            return
        if is_routine:
            self._routine_due = moment + self._routine_pause()
        onset, signs = suspicion.begin_diagnosis(moment)
        cutoff = max(self._started, min(onset - CONFIRMED, moment - _LOGS_READ))
        may_call = is_routine or self._needs_the_collector or settings.is_its_turn()
        order = Order(settings, cutoff - moment + time.time(), may_call)
        try:
            errand = Errand(partial(diagnose_for_watcher, order), _FOR_A_DIAGNOSIS)
            self.running = _Running(errand, order, onset, moment, suspicion.last_change, signs)
        except OSError:  # Without room for a process, it is tried again.
            suspicion.changed(onset)

    def _take(self, outcome: Outcome, running: _Running, moment: float) -> Outcome:
        episodes, changes, offset = self._episodes, self._episodes.changes, time.time() - moment
        findings = [*outcome.findings, *self._unlisted(outcome)]
        seen = [s for each in findings for s in _sightings(each, running.onset + offset)]
        episodes.update(_SOURCE, seen, running.began + offset, running.last_change + offset)
        is_in_doubt = any(key[0] == _SOURCE for key in episodes.suspected)
        is_open = self.has_open_findings
        self.can_diagnose = True
        self._needs_the_collector = running.order.may_call and (is_in_doubt or is_open)
        if is_in_doubt:
            self.suspicion.look_again(running.began + CONFIRMED, at_once=True)
        elif is_open or not outcome.sees_all:
            self.suspicion.look_again(moment, at_once=False)
        is_news = episodes.changes != changes and any(e.severity != INFO for e in findings)
        if not (is_in_doubt or is_news):
            self.suspicion.found_nothing_new(running.signs, moment)
        return outcome

    def _unlisted(self, outcome: Outcome) -> Iterator[Finding]:
        """Workers whose slots have left this collector, though their masters still report."""
        daemons = outcome.targets.daemons if outcome.targets else ()
        collectors = {each.pid for each in daemons if each.name == "collector"}
        if collectors != self._collectors:  # One that has restarted is empty.
            self._collectors, self._with_slots = collectors, set()
        if (roster := outcome.roster) is None:
            return
        gone = self._with_slots.difference(roster["startd"]).intersection(roster["master"])
        self._with_slots = {*roster["startd"], *gone}
        summary = "The collector has lost this worker's slots, though its master still reports."
        for machine in sorted(gone)[:_MAX_UNLISTED]:
            found = Finding(
                "not_in_pool", CRITICAL, summary, {}, _UNLISTED_FIX, subject=OF_ITS_PEER
            )
            yield replace(found, peers=[machine])

    def _routine_pause(self) -> float:
        """At random, so that nodes which started together do not call together."""
        return _ROUTINE * math.sqrt(self._settings.one_in) * random.uniform(0.5, 1)  # noqa: S311


def _sightings(finding: Finding, onset: float) -> Iterator[Sighting]:
    """A critical finding holds now. Any other with log lines lasted for as long as they came."""
    subject = finding.peers[0] if finding.subject == OF_ITS_PEER else finding.subject
    name = f"{subject} {finding.how}"  # Calls that now fail in another way have another cause.
    bursts, holds_now = (
        bursts_of(finding.spans),
        finding.severity == CRITICAL and not finding.passed,
    )
    if kind_of(finding.id).passes and bursts and not holds_now:
        yield from ((name, replace(finding, first=start, last=end)) for start, end in bursts)
    elif not finding.passed:
        is_recent = bursts and (bursts[-1][1] > onset - SAME_BURST or not holds_now)
        start = min(onset, bursts[-1][0]) if is_recent else onset
        yield name, replace(finding, first=start, last=None if holds_now else finding.last)
