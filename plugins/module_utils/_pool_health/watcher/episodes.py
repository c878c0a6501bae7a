"""The faults that last on this host, and those of the last day."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterable
from dataclasses import replace

from ..._text import name_a_few
from ..findings import RANK, Finding, iso_time
from ..history.past import USUAL
from ..history.periods import SAME_BURST
from ..history.records import end_of, start_of
from ..history.times import spoken

Key = tuple[str, str]
_MAX_RECENT = 200
_log = logging.getLogger(__name__)


class Episodes:
    def __init__(self, recent: Iterable[Finding] = ()) -> None:
        self.lasting: dict[Key, Finding] = {}
        self.unsaved: dict[int, Finding] = {}  # by their keys in the store
        self.changes = 0
        self._recent = list(recent)[-_MAX_RECENT:]
        self._numbers: dict[Key, int] = {}
        self._ended: dict[Key, Finding] = {}

    def recent(self, now: float) -> list[Finding]:
        self._recent = [e for e in self._recent if end_of(e) > now - USUAL][-_MAX_RECENT:]
        self._ended = {key: each for key, each in self._ended.items() if each in self._recent}
        self._numbers = {
            k: n for k, n in self._numbers.items() if k in self.lasting or k in self._ended
        }
        return [*self._recent, *self.lasting.values()]

    def last_end(self, key: Key) -> float:
        return end_of(self._ended[key]) if key in self._ended else 0

    def begin(self, key: Key, finding: Finding, start: float) -> None:
        """If it lasts already, the evidence of its worst moment is kept."""
        if not (known := self.lasting.get(key)):
            self._numbers[key] = time.time_ns()
            self.changes += 1
            _log.warning("%s began at %s: %s", finding.id, iso_time(start), finding.summary)
        best = _more_telling(known, finding) if known else finding
        echoes = {each.id: each for its in (known, finding) if its for each in its.echoes}
        new = replace(
            best,
            first=start_of(known) if known else start,
            last=None,
            jobs=list(dict.fromkeys([*(known.jobs if known else ()), *finding.jobs])),
            echoes=list(echoes.values()),
        )
        self._keep(key, new)
        self.lasting[key] = new

    def end(self, key: Key, end: float) -> None:
        if not (episode := self.lasting.pop(key, None)):
            return
        episode = self._ended[key] = replace(episode, last=max(start_of(episode), end))
        self._recent.append(episode)
        self._keep(key, episode)
        self.changes += 1
        jobs = f" Jobs: {name_a_few(episode.jobs, 5)}." * bool(episode.jobs)
        length = spoken(end_of(episode) - start_of(episode))
        _log.warning("%s ended at %s, after %s.%s", episode.id, iso_time(end), length, jobs)

    def resume(self, key: Key, start: float) -> None:
        """Lines that follow the last ones closely belong to their episode."""
        if (
            key in self._ended
            and key not in self.lasting
            and start <= self.last_end(key) + SAME_BURST
        ):
            episode = self.lasting[key] = self._ended.pop(key)
            self._recent = [each for each in self._recent if each is not episode]

    def take_burst(self, key: Key, finding: Finding, start: float, end: float) -> bool:
        """Of log lines, which the last diagnosis may have read too. Returns whether any are new."""
        known_end = self.last_end(key)
        if end <= known_end:
            return False
        self.resume(key, start)
        self.begin(key, finding, start)
        self.end(key, end)
        return True

    def shift(self, seconds: float) -> None:
        """The clock has stepped, and what lasts is to keep its length."""
        for key, each in self.lasting.items():
            each.first = max(1, start_of(each) + seconds)
            self._keep(key, each)
        self._ended.clear()

    def _keep(self, key: Key, episode: Finding) -> None:
        self.unsaved[self._numbers[key]] = episode


def _more_telling(known: Finding, new: Finding) -> Finding:
    """At one severity the later has the fuller counts, unless the host was mended meanwhile."""
    if RANK[new.severity] != RANK[known.severity]:
        return max(known, new, key=lambda each: RANK[each.severity])
    return new if new.fix == known.fix and not new.passed else known
