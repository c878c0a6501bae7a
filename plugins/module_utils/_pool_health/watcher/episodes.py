"""The faults that last on this host, and those of the last day.

Every way of looking reports what it sees, and one table of states does the rest:

    State      Seen                                        Not seen
    quiet      suspected; or over, if it has already passed
    suspected  open, once seen for CONFIRMED seconds       quiet
    open                                                   over
    over       as quiet, but within SAME_BURST seconds it is the same episode
"""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..._text import name_a_few
from ..accepted import Accepted
from ..catalogue import kind_of
from ..findings import MAX_JOBS, RANK, Finding, iso_time
from ..history.past import USUAL
from ..history.periods import SAME_BURST
from ..history.times import spoken

CONFIRMED = 6
Key = tuple[str, str, str]  # who looked, the finding's id, and what tells it from its like
Sighting = tuple[str, Finding]  # Its `first` is its start, and any `last` its latest sign.
_KEPT_FOR_OTHERS = {"peer_unreachable", "planned_change"}  # They matter only beside a fault.
_MAX_RECENT = 200
_BETWEEN_FIGURES, _MAX_FIGURES = 4, 60
_REREAD = 3600  # No source tells again of what is older.
_log = logging.getLogger(__name__)


class Episodes:
    def __init__(self, recent: Iterable[Finding] = ()) -> None:
        self.lasting: dict[Key, Finding] = {}
        self.unsaved: dict[int, Finding] = {}  # by their keys in the store
        self.changes = 0
        self.suspected: dict[Key, tuple[float, float]] = {}  # its start, and when it was first seen
        self._last_signs: dict[Key, float] = {}  # of those that last
        self._over: dict[Key, Finding] = {}
        self._numbers: dict[Key, int] = {}
        self._recent = list(recent)[-_MAX_RECENT:]

    def recent(self, now: float) -> list[Finding]:
        self._recent = [each for each in self._recent if each.end > now - USUAL][-_MAX_RECENT:]
        self._over = {key: each for key, each in self._over.items() if each.end > now - _REREAD}
        self._numbers = {key: self._numbers[key] for key in (*self.lasting, *self._over)}
        return [*self._recent, *self.lasting.values()]

    def update(self, source: str, seen: Iterable[Sighting], now: float, changed: float = 0) -> None:
        """`changed` is when the host last changed, which is when what has gone went."""
        keys = set()
        for name, finding in seen:
            key = source, finding.id, name
            if key not in self._over or finding.end > self._over[key].end:  # or it was told before
                keys.add(key)
                self._see(key, finding, now)
        for key in [each for each in self.suspected if each[0] == source and each not in keys]:
            del self.suspected[key]
        for key in [each for each in self.lasting if each[0] == source and each not in keys]:
            self._end(key, max(self._last_signs[key], changed))

    def mark_accepted(self, accepted: Accepted, name: str, now: float) -> None:
        """What outlasts its entry counts again. `name` is this host's in the inventory."""
        for key, each in self.lasting.items():
            if each.accepted != (reason := accepted.on_this_host(each, name, now, now)):
                each.accepted, self.changes = reason, self.changes + 1
                self.unsaved[self._numbers[key]] = each
        for each in self.unsaved.values():
            if each.last is not None and not each.accepted:
                each.accepted = accepted.on_this_host(each, name, each.start, each.last)

    def shift(self, seconds: float) -> None:
        """The clock has stepped, and what lasts is to keep its length."""
        for key, each in self.lasting.items():
            each.first = max(1, each.start + seconds)
            self._last_signs[key] += seconds
            self.unsaved[self._numbers[key]] = each
        self._over.clear()
        self.suspected.clear()

    def _see(self, key: Key, finding: Finding, now: float) -> None:
        has_passed = kind_of(finding.id).passes and finding.last is not None
        if key not in self.lasting:
            start, first_seen = self.suspected.setdefault(key, (finding.start, now))
            if now - first_seen < CONFIRMED and not has_passed:
                return
            del self.suspected[key]
            self._begin(key, replace(finding, first=start, last=None))
        known = self.lasting[key]
        self.lasting[key] = self.unsaved[self._numbers[key]] = replace(
            _more_telling(known, finding),
            first=known.first,
            last=None,
            accepted=known.accepted,
            figures=_with_figure(known, finding, now),
            jobs=list(dict.fromkeys([*known.jobs, *finding.jobs]))[:MAX_JOBS],
            echoes=list({each.id: each for each in (*known.echoes, *finding.echoes)}.values()),
        )
        self.changes += self.lasting[key].severity != known.severity
        self._last_signs[key] = max(self._last_signs.get(key, 0), finding.last or now)
        if has_passed:
            self._end(key, self._last_signs[key])

    def _begin(self, key: Key, finding: Finding) -> None:
        earlier = self._over.pop(key, None)
        if earlier and finding.start <= earlier.end + SAME_BURST:
            self._recent = [each for each in self._recent if each is not earlier]
            self.lasting[key] = earlier
        else:
            self.lasting[key], self._numbers[key] = finding, time.time_ns()
        self._announce(finding, f"began at {iso_time(finding.start)}: {finding.summary}")

    def _end(self, key: Key, end: float) -> None:
        episode = self.lasting.pop(key)
        del self._last_signs[key]
        episode.last = max(episode.start, end)
        self._over[key] = self.unsaved[self._numbers[key]] = episode
        self._recent.append(episode)
        jobs = f" Jobs: {name_a_few(episode.jobs, 5)}." if episode.jobs else ""
        length = spoken(episode.end - episode.start)
        self._announce(episode, f"ended at {iso_time(episode.end)}, after {length}.{jobs}")

    def _announce(self, episode: Finding, news: str) -> None:
        if episode.id not in _KEPT_FOR_OTHERS:
            self.changes += 1
            _log.warning("%s %s", episode.id, news)


def _with_figure(known: Finding, new: Finding, now: float) -> Sequence[tuple[float, float]]:
    """The longer that it lasts, the fewer are kept of each minute."""
    figures, pause = known.figures, max(_BETWEEN_FIGURES, (now - known.start) / _MAX_FIGURES)
    value = new.evidence.get(new.figure_name)
    if not isinstance(value, (int, float)) or (figures and now - figures[-1][0] < pause):
        return figures
    return [*figures[:: 2 if len(figures) >= _MAX_FIGURES else 1], (round(now), value)]


def _more_telling(known: Finding, new: Finding) -> Finding:
    """At one severity the later has the fuller counts, unless the host was mended meanwhile."""
    if RANK[new.severity] != RANK[known.severity]:
        return max(known, new, key=lambda each: RANK[each.severity])
    return new if new.fix == known.fix and not new.passed else known
