"""Reads this host's own record, and what its schedd knows of a job."""

from __future__ import annotations

import contextlib
import os
import re
import time
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..._node.changes import read_text
from ..._pool_watch.places import AD, STORE
from ..instance import choose_instance
from .ads import BEAT, read_summary
from .costs import harmed_in
from .job_sources import job_record
from .past import Chronicle, JobsAnswer, JobsRequest, Past
from .records import MALFORMED, Attempt, History
from .times import Period

if TYPE_CHECKING:
    from .store import Store


@contextlib.contextmanager
def _opened() -> Iterator[Store]:
    from .store import Store  # noqa: PLC0415 - A Python without SQLite can still check health.

    with contextlib.closing(Store(STORE)) as store:
        yield store


def read_history(period: Period) -> History | None:
    """None where no watcher has run. Without root, the last day's summary. Raises NodeError."""
    if os.access(STORE, os.R_OK):
        with _opened() as store:
            return store.history(period)
    with contextlib.suppress(zlib.error, IndexError, *MALFORMED):
        packed = re.findall(r'PoolnetSummary = "(.*)"', read_text(AD))[0]
        history = read_summary(packed).history
        start, end = history["watched"][-1]
        history["watched"][-1] = start, min(time.time(), end + BEAT)  # when the next is due
        return history
    return None


def own_past(
    period: Period, history: History | None, job: str | None, condor_config: str | None
) -> Past:
    host = name_of(history)
    return with_own_jobs(Chronicle(period, {host: history}), host, job, condor_config)


def name_of(history: History | None) -> str:
    return (history and history["node"]["machine"]) or os.uname().nodename.lower()


def with_own_jobs(
    chronicle: Chronicle, host: str, job: str | None, condor_config: str | None
) -> Past:
    request = JobsRequest(condor_config=condor_config, windows=chronicle.windows_for(host), job=job)
    return chronicle.told({host: answer_for_jobs(request)}, job)


def answer_for_jobs(request: JobsRequest) -> JobsAnswer:
    harmed: list[Attempt] = []
    stored: list[Attempt] = []
    job, windows = request["job"], request["windows"]
    if os.access(STORE, os.R_OK):
        with _opened() as store:
            if spans := [span for span, _workers in windows]:
                during = store.attempts_during((min(spans)[0], max(end for _, end in spans)))
                harmed = harmed_in(windows, during, time.time())
            stored = store.attempts_of(job) if job else []
    if not job:
        return JobsAnswer(attempts=harmed, job=None)
    choose_instance(request["condor_config"])
    return JobsAnswer(attempts=[e for e in harmed if e.job != job], job=job_record(job, stored))
