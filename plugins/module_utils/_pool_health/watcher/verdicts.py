"""Decides which findings of a diagnosis begin, prolong or end an episode."""

from __future__ import annotations

from typing import NamedTuple

from ..findings import CRITICAL, Finding
from ..history.causes import UNLISTED
from ..history.periods import bursts_of
from ..interface import Roster
from .episodes import Episodes, Key

# Their log lines tell of harm that was done, however briefly. Any other fault has to last.
_IN_BURSTS = {
    *("endpoint_busy", "daemon_crashing", "daemon_silent", "jobs_lost", "transfers_failing"),
    *("ports_exhausted", "descriptors_low", "dns_slow"),
}
_OTHERS_KEYS = {"path", "jobs", "clock"}
STEADY = 7  # seconds without a change, after which no restart is under way
_CONFIRMED_AFTER = 6
_MAX_UNLISTED = 50
_UNLISTED_FIX = (
    "CollectorLog on the central manager says why: COLLECTOR_REQUIREMENTS may reject its ads."
    " Otherwise see whether its startd runs."
)


class Round(NamedTuple):
    """One diagnosis."""

    onset: float
    began: float
    last_change: float  # of the host's state, up to when the evidence was taken
    is_complete: bool

    @property
    def is_steady(self) -> bool:
        return self.last_change < self.began - STEADY


class Verdicts:
    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._pending: dict[Key, tuple[float, float]] = {}  # its start, and when it was first seen
        self._of_the_collector: set[Key] = set()
        self._with_slots: set[str] = set()
        self._previous = 0.0

    @property
    def is_in_doubt(self) -> bool:
        return bool(self._pending)

    @property
    def is_open(self) -> bool:
        return any(key[0] not in _OTHERS_KEYS for key in self._episodes.lasting)

    @property
    def needs_the_collector(self) -> bool:
        return not self._of_the_collector.isdisjoint([*self._pending, *self._episodes.lasting])

    def take(self, findings: list[Finding], round_: Round) -> bool:
        """Returns whether anything is new."""
        episodes, changes = self._episodes, self._episodes.changes
        pending, self._pending = self._pending, {}
        seen, is_new = set(), False
        for finding in findings:
            key = finding.id, finding.peers[0] if finding.subject == UNLISTED else finding.subject
            is_now = finding.severity == CRITICAL and not finding.passed
            if finding.id in _IN_BURSTS and finding.spans:
                is_new |= self._take_bursts(key, finding, round_, is_now=is_now)
                seen |= {key} if is_now else set()
            elif not finding.passed and (
                key in episodes.lasting or self._is_fresh(key, finding, pending)
            ):
                seen.add(key)
                self._take_state(key, finding, round_, pending)
        for key in list(episodes.lasting.keys() - seen):
            is_known = round_.is_complete or key not in self._of_the_collector
            if key[0] not in _OTHERS_KEYS and is_known:
                episodes.end(key, self._end_of(round_))
        self._of_the_collector &= {*self._pending, *episodes.lasting}
        self._previous = round_.began
        return is_new or bool(self._pending) or episodes.changes != changes

    def unlisted(self, roster: Roster | None) -> list[Finding]:
        """Workers whose slots have left this collector, though their masters still report."""
        if roster is None:
            return []
        gone = self._with_slots.difference(roster["startd"]).intersection(roster["master"])
        self._with_slots = {*roster["startd"], *gone}
        summary = "The collector has lost this worker's slots, though its master still reports."
        return [
            Finding(
                "not_in_pool", CRITICAL, summary, {}, _UNLISTED_FIX, subject=UNLISTED, peers=[m]
            )
            for m in sorted(gone)[:_MAX_UNLISTED]
        ]

    def shift(self, seconds: float) -> None:
        """The clock has stepped."""
        self._previous += seconds
        self._pending = {k: (a + seconds, b + seconds) for k, (a, b) in self._pending.items()}

    def forget_roster(self) -> None:
        """A collector that has restarted is empty."""
        self._with_slots.clear()

    def _end_of(self, round_: Round) -> float:
        """A fault that is gone went with the host's last change, if there has been one."""
        has_changed = self._previous < round_.last_change < round_.began
        return round_.last_change if has_changed else round_.began

    def _is_fresh(
        self, key: Key, finding: Finding, pending: dict[Key, tuple[float, float]]
    ) -> bool:
        """A warning that rests on lines which an earlier diagnosis has dealt with is not."""
        if finding.severity == CRITICAL or not finding.last or key in pending:
            return True
        return finding.last > max(self._episodes.last_end(key), self._previous - 1)

    def _take_bursts(self, key: Key, finding: Finding, round_: Round, *, is_now: bool) -> bool:
        bursts, is_new = bursts_of(finding.spans), False
        if is_now or key in self._episodes.lasting:
            (start, last_line), known_end = bursts[-1], self._episodes.last_end(key)
            start = max(start, known_end) if last_line > known_end else round_.onset
            self._episodes.resume(key, start)
            self._episodes.begin(key, finding, start)
            if not is_now:
                self._episodes.end(key, max(bursts[-1][1], self._end_of(round_)))
            return False
        for start, end in bursts:
            is_new |= self._episodes.take_burst(key, finding, start, end)
        return is_new

    def _take_state(
        self, key: Key, finding: Finding, round_: Round, pending: dict[Key, tuple[float, float]]
    ) -> None:
        if round_.is_complete and (
            finding.calls or finding.id.startswith(("negotiator", "not_in"))
        ):
            self._of_the_collector.add(key)
        since = self._episodes.last_end(key)
        logged = [start for start, _end in finding.spans if start > since]
        # One fault may show itself in one way and then in another, as a daemon restarts.
        earlier = pending.get(key) or min(pending.values(), default=(round_.onset, round_.began))
        start = max(since, min([earlier[0], *logged[:1]]))
        is_repeated = key in pending and round_.began - earlier[1] >= _CONFIRMED_AFTER
        # What another host does is not seen to be steady from here.
        is_its_own = round_.is_steady and finding.subject != UNLISTED
        if key in self._episodes.lasting or is_repeated or is_its_own:
            self._episodes.begin(key, finding, start)
        else:
            self._pending[key] = start, earlier[1] if key in pending else round_.began
