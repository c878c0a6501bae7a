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
_ONE_WAVE = 5  # seconds within which the jobs of one negotiation cycle start, in any order
_OUTLIVED, _OF_ANOTHER_HOLE = 6, 10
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
            machine
            for machine, failures in self._in_a_row.items()
            if len(failures) >= _FEWEST_FAILURES and _end(failures[-1]) > now - _QUIET
        }
        patience = {machine: _patience(self._in_a_row[machine]) for machine in suspects}
        by_batch: dict[str, list[Attempt]] = defaultdict(list)
        for attempt, batch in (*self._ended, *running) if suspects else ():
            if (attempt.end or now) > now - _REMEMBERED:
                by_batch[batch].append(attempt)
            is_suspect = attempt.machine in suspects and attempt.machine in self._in_a_row
            if is_suspect and _has_run_for(attempt, now) > patience[attempt.machine]:
                self._forget_before(attempt.machine, attempt.start)
        left = suspects & self._in_a_row.keys()
        earlier, self._found = self._found, {}
        for machine in sorted(left, key=lambda each: -len(self._in_a_row[each]))[:_MAX_SUSPECTS]:
            failures = self._in_a_row[machine]
            if eaten := _eaten(failures, by_batch, now):
                self._found[machine] = _finding(eaten)
            elif machine in earlier and failures[0].attempt.start <= earlier[machine].start:
                self._found[machine] = earlier[machine]  # Nothing has done well there since.


def _has_run_for(attempt: Attempt, now: float) -> float:
    """0 unless its program is running."""
    return 0 if attempt.end or attempt.exited else now - (attempt.executing or now)


def _patience(failures: Iterable[_Run]) -> float:
    """A run that has lasted longer is doing well."""
    return max(_OUTLIVED, 3 * mean(_end(each) - each.attempt.start for each in failures))


def _end(run: _Run) -> float:
    return run.attempt.end or 0


def _eaten(
    failures: Collection[_Run], by_batch: dict[str, list[Attempt]], now: float
) -> list[Attempt]:
    """Those that would have done well elsewhere, if chance cannot explain so many."""
    runs: dict[str, list[Attempt]] = defaultdict(list)
    for attempt, batch in failures:
        runs[batch].append(attempt)
    chances, patience = {}, _patience(failures)
    for batch, failed in runs.items():
        elsewhere = [
            each
            for each in by_batch[batch]
            if each.machine != failed[0].machine and _is_among(each, failed)
            if each.end or _has_run_for(each, now) > patience
        ]
        if sum(not has_failed(each) for each in elsewhere) >= _FEWEST_GOOD_RUNS:
            chances[batch] = _chance_of_failing(len(failed), elsewhere)
    eaten = [each.attempt for each in failures if each.batch in chances]
    return eaten if math.prod(chances.values()) < _BY_CHANCE else []


def _is_among(run: Attempt, failed: list[Attempt]) -> bool:
    """An earlier run proves nothing: all jobs from some job on, or some time on, may be broken."""
    first, last = failed[0], failed[-1]
    is_later = int(run.job.partition(".")[2]) > int(first.job.partition(".")[2])
    is_of_one_wave = abs(run.start - first.start) <= _ONE_WAVE
    return run.start < last.start and (is_later if is_of_one_wave else run.start > first.start)


def _chance_of_failing(times: int, elsewhere: list[Attempt]) -> float:
    """That often in a row, by Laplace's rule, if the worker were like the others."""
    failed = Counter(each.machine for each in elsewhere if has_failed(each))
    good = Counter(each.machine for each in elsewhere if not has_failed(each))
    # Another black hole runs through many jobs, and would hide this one.
    bad = sum(n if machine in good else min(n, _OF_ANOTHER_HOLE) for machine, n in failed.items())
    return math.prod((bad + 1 + n) / (bad + sum(good.values()) + 2 + n) for n in range(times))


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
