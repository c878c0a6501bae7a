"""On a submit node: records each run of each job, and tells of those that lose their workers."""

from __future__ import annotations

import errno
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from ..._text import counted
from ..findings import WARNING, Calls, Finding
from ..history.periods import SAME_BURST
from ..history.queue import LONGEST_LOOK, Queue
from ..history.records import LOST, Attempt
from ..logs.follower import Follower
from .black_holes import BlackHoles
from .downloads import Downloads
from .episodes import Sighting

_BROKEN = {errno.ECONNRESET, errno.ETIMEDOUT, errno.EPIPE, errno.EHOSTUNREACH, errno.ENETUNREACH}
_MAX_WORKERS = 200


class Jobs:
    def __init__(self, running: list[Attempt], recorded_until: float, now: float) -> None:
        self._queue, self._recorded_until, self._started = Queue(running), recorded_until, now
        self._journal, self._looked = Follower(), now
        self._downloads, self._black_holes = Downloads(), BlackHoles()
        self.core_seconds: dict[int, float] = defaultdict(float)  # by the minute, until saved
        self._cut_off: dict[str, Attempt] = {}
        self.unsaved: dict[tuple[str, float], Attempt] = {}
        self.totals = Counter(disconnected=0, lost=0, lost_seconds=0)

    @property
    def follows_the_journal(self) -> bool:
        return self._journal.is_open

    def workers(self) -> dict[str, str]:
        """The name of each that runs a job, by its address."""
        return {each.address: each.machine for each in self._queue.running.values()}

    def look(self, path: str, now: float, troubled: Collection[str] = ()) -> list[Sighting]:
        """`troubled` has the addresses to which this host's paths are not sound."""
        changed = self._queue.read(
            self._journal.new_lines(path), now, is_live=self._journal.is_live
        )
        if self._journal.has_just_caught_up:
            changed += self._queue.end_the_missing(now)
        running = self._queue.running.values()
        if self._journal.is_live and 0 < now - self._looked < LONGEST_LOOK:
            self.core_seconds[int(now // 60)] += (now - self._looked) * sum(
                e.cores for e in running
            )
        self._looked = now
        sightings: list[Sighting] = []
        for each in changed:
            if (each.end or now) >= self._recorded_until - SAME_BURST:
                self.unsaved[each.job, each.start] = each
            if (each.end or now) >= self._started:
                sightings += self._news_of(each, now)
            else:
                self._cut_off.pop(each.job, None)
                self._downloads.take(each._replace(server=""))
        return [
            *sightings[:_MAX_WORKERS],
            *self._stranded(),
            *self._downloads.sightings(troubled, now),
            *self._black_holes.sightings(((e, self._queue.batch_of(e.job)) for e in running), now),
        ]

    def _news_of(self, attempt: Attempt, now: float) -> Iterator[Sighting]:
        was_cut_off = self._cut_off.pop(attempt.job, None)
        is_new_cut = (attempt.cut_off or 0) >= self._started and not was_cut_off
        if attempt.is_cut_off:
            self._cut_off[attempt.job] = attempt
        elif is_new_cut and attempt.reconnected == now:
            yield _sighting("jobs_stranded", "lost touch for a moment with", [attempt], now)
        self.totals["disconnected"] += is_new_cut and (
            attempt.is_cut_off or attempt.reconnected == now
        )
        if attempt.outcome == LOST:
            self.totals["lost"] += 1
            self.totals["lost_seconds"] += round((attempt.end or now) - attempt.start)
        if attempt.outcome == LOST or (attempt.code and attempt.subcode in _BROKEN):
            yield _sighting("jobs_lost", "lost the run of", [attempt], attempt.end)
        self._downloads.take(attempt)
        self._black_holes.take(attempt, self._queue.batch_of(attempt.job))

    def _stranded(self) -> Iterator[Sighting]:
        together: dict[object, list[Attempt]] = defaultdict(list)
        for each in self._cut_off.values():
            together[each.machine, (each.cut_off or 0) // SAME_BURST].append(each)
        for attempts in list(together.values())[:_MAX_WORKERS]:
            yield _sighting("jobs_stranded", "has lost touch with", attempts, None)


def _sighting(finding_id: str, what: str, attempts: list[Attempt], end: float | None) -> Sighting:
    first, is_lost = attempts[0], finding_id == "jobs_lost"
    start = (first.end if is_lost else first.cut_off) or 0
    found = Finding(
        finding_id,
        WARNING,
        f"This host {what} {counted(len(attempts), 'job')} on {first.machine}.",
        {},
        calls=Calls("failed", "", (first.machine,)),
        first=start,
        last=end,
        jobs=[each.job for each in attempts],
        lines=[f"Job {first.job}: {first.reason}"] if is_lost and first.reason else [],
    )
    return f"{first.machine} {start // SAME_BURST}", found
