"""Decides when a diagnosis is worth its cost. All its times are monotonic."""

from __future__ import annotations

import math
from collections.abc import Collection

GRACE = 6  # for the signs of one fault to come together
_BURST, _REFILL = 12, 30  # so many diagnoses in a row, and then one in so many seconds
_FIRST_PAUSE, _LONGEST_WAIT = 12.0, 900
_FORGIVEN = 3600


class Suspicion:
    def __init__(self, now: float) -> None:
        self.onset: float | None = now  # of the first sign or change that is not yet diagnosed
        self.last_change = now
        self._due = now
        self._signs: set[str] = set()
        self._held: dict[str, tuple[float, float]] = {}  # for how long, and until when
        self._allowance, self._counted = float(_BURST), now
        self._pause = _FIRST_PAUSE

    def changed(self, now: float) -> None:
        self.last_change, self._pause = now, _FIRST_PAUSE
        self._raise(now, now + GRACE)

    def noticed(self, signs: Collection[str], since: float) -> None:
        """A sign that has to wait has come to nothing before, so it dates no fault."""
        for each in signs:
            self._signs.add(each)
            due = max(since + GRACE, self._held.get(each, (0, 0))[1])
            self._raise(due - GRACE, due)

    def is_due(self, now: float) -> bool:
        self._allowance = min(_BURST, self._allowance + (now - self._counted) / _REFILL)
        self._counted = now
        return now >= self._due and self._allowance >= 1

    def begin_diagnosis(self, now: float) -> tuple[float, set[str]]:
        """Returns the onset and the signs that it is to explain."""
        begun = min(now, self.onset or now), self._signs
        self.onset, self._signs, self._due = None, set(), math.inf
        self._allowance -= 1
        return begun

    def found_nothing_new(self, signs: Collection[str], now: float) -> None:
        """Any pool logs some trouble all day. Each time, such a sign waits twice as long."""
        for each in signs:
            wait, until = self._held.get(each, (0, 0))
            wait = GRACE if now > until + _FORGIVEN else min(_LONGEST_WAIT, 2 * wait or GRACE)
            self._held[each] = wait, now + wait

    def look_again(self, now: float, *, at_once: bool) -> None:
        """To confirm a fault, or to see whether it is over."""
        self._due = min(self._due, now + (0 if at_once else self._pause))
        if not at_once:
            self._pause = min(_LONGEST_WAIT, 1.5 * self._pause)

    def _raise(self, onset: float, due: float) -> None:
        self.onset = onset if self.onset is None else min(onset, self.onset)
        self._due = min(self._due, due)
