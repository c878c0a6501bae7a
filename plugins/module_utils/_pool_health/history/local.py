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
from ..._pool_watch.lists import read_lists
from ..._pool_watch.places import AD, STORE
from ..accepted import Accepted
from ..instance import choose_instance
from ..interface import SummariesRequest
from .ads import BEAT, read_summary
from .costs import harmed_in
from .job_sources import job_record
from .past import Chronicle, JobsAnswer, JobsRequest, Past
from .records import MALFORMED, Attempt, History, Usage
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
    host, accepted = name_of(history), Accepted(read_lists().accept)
    chronicle = Chronicle(period, {host: history}, accepted=accepted)
    return with_own_jobs(chronicle, host, job, condor_config)


def name_of(history: History | None) -> str:
    return (history and history["node"]["machine"]) or os.uname().nodename.lower()


def with_own_jobs(
    chronicle: Chronicle, host: str, job: str | None, condor_config: str | None
) -> Past:
    windows, period = chronicle.windows_for(host), chronicle.period
    request = JobsRequest(condor_config=condor_config, windows=windows, job=job, period=period)
    return chronicle.told({host: answer_for_jobs(request)}, job)


def whole_record(request: SummariesRequest) -> dict[str, object]:
    """With each run that may have been harmed, as only the other hosts' records tell which were."""
    period = Period(0, time.time())
    asked = JobsRequest(**request, windows=[(period, None)], job=None, period=period)
    return {"history": read_history(period), **answer_for_jobs(asked)}


def answer_for_jobs(request: JobsRequest) -> JobsAnswer:
    harmed: list[Attempt] = []
    stored: list[Attempt] = []
    job, windows, usage = request["job"], request["windows"], Usage()
    if os.access(STORE, os.R_OK):
        with _opened() as store:
            if spans := [span for span, _workers in windows]:
                during = store.attempts_during((min(spans)[0], max(end for _, end in spans)))
                harmed = harmed_in(windows, during, time.time())
            usage = store.usage(Period(*request["period"]))
            stored = store.attempts_of(job) if job else []
    if not job:
        return JobsAnswer(attempts=harmed, usage=usage, job=None)
    choose_instance(request["condor_config"])
    others = [each for each in harmed if each.job != job]
    return JobsAnswer(attempts=others, usage=usage, job=job_record(job, stored))
