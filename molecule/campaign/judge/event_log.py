"""Reads the jobs' own event logs, which HTCondor writes and the product does not."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import NamedTuple

from ..plan import Pool

_EVENT = re.compile(r"^(\d{3}) \((\d+)\.(\d+)\.\d+\) (\S+ \S+) (.*?)^\.\.\.$", re.M | re.S)
_SUBMITTED, _EXECUTING, _DISCONNECTED, _TRANSFER = 0, 1, 22, 40
_ENDINGS = {4: "evicted", 5: "finished", 7: "failed", 9: "removed", 12: "held", 24: "lost"}
_ONE_ENDING = 3  # seconds within which an eviction, say, and the hold behind it are logged


class JobId(NamedTuple):
    submit: str
    number: str

    def __str__(self) -> str:
        return f"{self.number} of {self.submit}"


@dataclass
class Run:
    start: float
    worker: str = ""
    executing: float | None = None
    end: float = math.inf
    endings: list[str] = field(default_factory=list)
    reason: str = ""
    disconnections: list[float] = field(default_factory=list)


@dataclass
class LoggedJob:
    id: JobId
    kind: str
    seconds: int  # for which its program sleeps
    submitted: float
    runs: list[Run] = field(default_factory=list)

    def waits(self) -> Iterator[tuple[float, float]]:
        """The times for which it was in the queue and did not run."""
        since = self.submitted
        for run in self.runs:
            yield since, run.start
            since = math.inf if {"finished", "removed", "held"} & {*run.endings} else run.end
        yield since, math.inf


def read_jobs(logs: Mapping[str, str], pool: Pool) -> dict[JobId, LoggedJob]:
    jobs: dict[JobId, LoggedJob] = {}
    workers = {name: h.name for h in pool.having("worker") for name in (h.address, h.hostname)}
    for submit, log in logs.items():
        for code, cluster, process, stamp, text in _EVENT.findall(log):
            job = JobId(submit, f"{int(cluster)}.{int(process)}")
            moment = datetime.fromisoformat(stamp).replace(tzinfo=timezone.utc).timestamp()
            if int(code) == _SUBMITTED:
                kind, seconds = text.splitlines()[1].split()
                jobs[job] = LoggedJob(job, kind, int(seconds), moment)
            elif job in jobs and (run := _note(jobs[job].runs, int(code), moment, text)):
                named = (workers.get(word) for word in re.findall(r"[\w.]+", text))
                run.worker = run.worker or next(filter(None, named), "")
    return jobs


def _note(runs: list[Run], code: int, moment: float, text: str) -> Run | None:
    """Adds an event to the run that it belongs to, and returns that."""
    if code not in (*_ENDINGS, _EXECUTING, _DISCONNECTED, _TRANSFER):
        return None
    ending = "retried" if "terminated and was requeued" in text else _ENDINGS.get(code)
    if not runs or (runs[-1].endings and not _adds_to(runs[-1], ending, moment)):
        if ending in ("held", "removed"):  # It was not running.
            return None
        runs.append(Run(moment))
    run = runs[-1]
    if ending:
        run.end = min(run.end, moment)
        run.endings.append(ending)
        run.reason += text
    elif code == _EXECUTING:
        run.executing = run.executing or moment
    elif code == _DISCONNECTED:
        run.disconnections.append(moment)
    return run


def _adds_to(run: Run, ending: str | None, moment: float) -> bool:
    return bool(ending) and ending not in run.endings and moment - run.end <= _ONE_ENDING
