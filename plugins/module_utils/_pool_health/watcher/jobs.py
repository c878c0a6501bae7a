"""On a submit node: records each job's attempts, and notices shadows that stay cut off."""

from __future__ import annotations

import time
from collections import Counter

from ..._node.journal import Senders
from ..._text import counted
from ..findings import MAX_JOBS, WARNING, Calls, Finding
from ..history.attempts import Attempts
from ..history.records import LOST, UNKNOWN_END, Attempt
from ..logs.stamps import Clock
from .episodes import Episodes
from .logs import AT_ONCE, Follower, Position

_LASTING = 15  # After a restart of the schedd, shadows reconnect in less.
_SILENT = 660  # A shadow tries to reconnect at least every five minutes.
_MAX_WORKERS = 1000


class Jobs:
    def __init__(self, episodes: Episodes, running: list[Attempt], position: Position) -> None:
        self._episodes, self._attempts = episodes, Attempts(running)
        self._cut_off = {each.job: each for each in running if each.is_cut_off}
        self._started = time.time()
        self.log = Follower("", position)
        self.unsaved: dict[tuple[str, float], Attempt] = {}
        self.totals = Counter(disconnected=0, lost=0, lost_seconds=0)

    def add_running(self, running: list[Attempt]) -> None:
        """Those that the queue has, and the log no longer."""
        for each in running:
            if self._attempts.running.setdefault(each.job, each) is each:
                self.unsaved[each.job, each.start] = each

    def machine_at(self, address: str) -> str:
        """The name of the worker with that address, if a job runs there."""
        running = self._attempts.running.values()
        return next((each.machine for each in running if each.address == address), "")

    def look(self, path: str | Senders, clock: Clock, now: float) -> bool:
        """Returns whether the log had more."""
        self.log.path = path
        lines = self.log.new_lines() if path else b""
        for each in self._attempts.read(lines, clock):
            self._take(each)
        if len(lines) < AT_ONCE / 2:  # Otherwise it is still reading the past.
            self._end_silent_shadows(now)
            self._tell_stranded(now)
        return bool(lines)

    def _take(self, attempt: Attempt) -> None:
        self.unsaved[attempt.job, attempt.start] = attempt
        was_cut_off = self._cut_off.pop(attempt.job, None)
        if attempt.is_cut_off:
            self._cut_off[attempt.job] = attempt
        if (attempt.end or attempt.cut_off or 0) < self._started - 1:
            return
        self.totals["disconnected"] += attempt.is_cut_off and not was_cut_off
        if attempt.outcome == LOST and attempt.end:
            self.totals["lost"] += 1
            self.totals["lost_seconds"] += (
                round(attempt.end - attempt.start) if attempt.start else 0
            )

    def _end_silent_shadows(self, now: float) -> None:
        """One that was killed logs no end."""
        for job, each in list(self._cut_off.items()):
            if now - (heard := self._attempts.last_heard.get(job, self._started)) > _SILENT:
                self._attempts.running.pop(job, None)
                self._attempts.last_heard.pop(job, None)
                self._take(each._replace(end=heard, outcome=UNKNOWN_END))

    def _tell_stranded(self, now: float) -> None:
        workers: dict[str, list[Attempt]] = {}
        for each in self._cut_off.values():
            if now - (each.cut_off or now) >= _LASTING:
                workers.setdefault(each.machine or each.address, []).append(each)
        lasting = self._episodes.lasting
        for key in [key for key in lasting if key[0] == "jobs" and key[1] not in workers]:
            self._episodes.end(key, now)
        for worker, its in list(workers.items())[:_MAX_WORKERS]:
            known, jobs = lasting.get(("jobs", worker)), [each.job for each in its[:MAX_JOBS]]
            if not known or not set(jobs) <= set(known.jobs):
                summary = f"This host has lost touch with {counted(len(its), 'job')} on {worker}."
                calls = Calls("dropped", "startd", (its[0].address or worker,))
                finding = Finding("jobs_stranded", WARNING, summary, {}, calls=calls, jobs=jobs)
                self._episodes.begin(("jobs", worker), finding, min(e.cut_off or now for e in its))
