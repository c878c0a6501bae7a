"""Finds a worker on which jobs fail, one after another, while their like do well elsewhere."""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from statistics import mean
from typing import NamedTuple

from ..._text import counted
from ..findings import CRITICAL, Finding
from ..history.costs import has_failed
from ..history.records import FINISHED, OF_ITS_PEER, Attempt
from .episodes import Sighting

_FEWEST_FAILURES, _FEWEST_GOOD_RUNS = 5, 3
_BY_CHANCE = 1e-7  # A large pool runs a million jobs a day.
_REMEMBERED, _QUIET, _PAUSE = 600, 90, 5
_OUTLIVED = 10  # seconds, and three times the failures' own, after which a run is doing well
_MAX_RUNS, _MAX_IN_A_ROW, _MAX_SUSPECTS = 20_000, 1000, 200


class _Run(NamedTuple):
    attempt: Attempt
    batch: str  # Jobs of one batch have the same cluster and the same requirements.


class BlackHoles:
    def __init__(self) -> None:
        self._ended: deque[_Run] = deque(maxlen=_MAX_RUNS)
        self._in_a_row: dict[str, deque[_Run]] = {}  # the failures, by the worker
        self._found: dict[str, Finding] = {}
        self._due = 0.0

    def take(self, attempt: Attempt, batch: str) -> None:
        failures = self._in_a_row.get(attempt.machine)
        if has_failed(attempt):
            self._in_a_row.setdefault(attempt.machine, deque(maxlen=_MAX_IN_A_ROW))
            self._in_a_row[attempt.machine].append(_Run(attempt, batch))
        elif attempt.outcome != FINISHED:
            return
        elif failures:  # A job that began before the fault may well end soundly.
            self._forget_before(attempt.machine, attempt.start)
        self._ended.append(_Run(attempt, batch))

    def sightings(self, running: Iterable[tuple[Attempt, str]], now: float) -> Iterator[Sighting]:
        if not self._due - _PAUSE <= now < self._due:
            self._due = now + _PAUSE
            self._judge(running, now)
        return iter(self._found.items())

    def _forget_before(self, machine: str, start: float) -> None:
        failures = self._in_a_row[machine]
        while failures and failures[0].attempt.start < start:
            failures.popleft()
        if not failures:
            del self._in_a_row[machine]

    def _judge(self, running: Iterable[tuple[Attempt, str]], now: float) -> None:
        for machine in list(self._in_a_row):
            if _end(self._in_a_row[machine][-1]) < now - _REMEMBERED:
                del self._in_a_row[machine]
        suspects = {
            machine: failures
            for machine, failures in self._in_a_row.items()
            if len(failures) >= _FEWEST_FAILURES and _end(failures[-1]) > now - _QUIET
        }
        by_batch: dict[str, list[Attempt]] = defaultdict(list)
        for attempt, batch in (*self._ended, *running) if suspects else ():
            if (attempt.end or now) > now - _REMEMBERED:
                by_batch[batch].append(attempt)
        worst = sorted(suspects, key=lambda machine: -len(suspects[machine]))[:_MAX_SUSPECTS]
        # Once it is proved, it holds for as long as nothing but failures follow.
        earlier, self._found = self._found, {}
        for machine in worst:
            eaten = _eaten(suspects[machine], by_batch, now)
            is_known = (
                machine in earlier and suspects[machine][0].attempt.start <= earlier[machine].start
            )
            if eaten or is_known:
                self._found[machine] = _finding(eaten) if eaten else earlier[machine]


def _end(run: _Run) -> float:
    return run.attempt.end or 0


def _eaten(
    failures: Collection[_Run], by_batch: dict[str, list[Attempt]], now: float
) -> list[Attempt]:
    """Those that would have done well elsewhere, if chance cannot explain so many."""
    attempts = [each.attempt for each in failures]
    machine, first, last = attempts[0].machine, attempts[0].start, attempts[-1].start
    outlived = max(_OUTLIVED, 3 * mean((each.end or 0) - each.start for each in attempts))
    # One user's jobs may be broken from some job on, and then run through the first free slot.
    is_one_users = len({each.owner for each in attempts}) == 1
    chances = {}
    for batch in {each.batch for each in failures}:
        verdicts = [
            (each.machine, has_failed(each))
            for each in by_batch[batch]
            if each.end or now - (each.executing or now) > outlived
            if each.machine != machine and (not is_one_users or first < each.start < last)
        ]
        if sum(not is_failure for _machine, is_failure in verdicts) >= _FEWEST_GOOD_RUNS:
            chances[batch] = _chance_of_failing(verdicts)
    eaten = [each for each in failures if each.batch in chances]
    is_proved = math.prod(chances[each.batch] for each in eaten) < _BY_CHANCE
    return [each.attempt for each in eaten] if is_proved and eaten[_FEWEST_FAILURES - 1 :] else []


def _chance_of_failing(verdicts: list[tuple[str, bool]]) -> float:
    """Each worker counts once, since another black hole runs through many jobs."""
    runs = Counter(machine for machine, _is_failure in verdicts)
    failed = sum(1 / runs[machine] for machine, is_failure in verdicts if is_failure)
    return (failed + 1) / (len(runs) + 2)


def _finding(eaten: list[Attempt]) -> Finding:
    reasons = Counter(_reason(each) for each in eaten).most_common(2)
    jobs = list(dict.fromkeys(each.job for each in eaten))
    summary = (
        f"{counted(len(eaten), 'run')} of {counted(len(jobs), 'job')} failed in a row on"
        f" {eaten[0].machine}, while jobs of the same clusters did well on other workers."
    )
    return Finding(
        "black_hole",
        CRITICAL,
        summary,
        {},
        subject=OF_ITS_PEER,
        first=eaten[0].start,
        last=eaten[-1].end,
        peers=[eaten[0].machine],
        jobs=jobs,
        lines=[f"{counted(count, 'run')}: {reason}" for reason, count in reasons],
    )


def _reason(attempt: Attempt) -> str:
    if attempt.exit_code:
        return attempt.exit_told
    return attempt.reason[:200] or "HTCondor could not run it"
