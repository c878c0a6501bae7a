"""Reads this host's own record, and what its schedd and ShadowLog know of a job."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..._condor.config import ConfigError
from ..._condor.layout import master_config
from ..._condor.syslog import SYSLOG_SETTINGS, Syslog, goes_to_syslog, senders_of
from ..._node.commands import attempt
from ..._pool_watch.places import STORE
from ..instance import choose_instance
from ..logs.stamps import Clock
from .attempts import Attempts
from .past import Chronicle, JobsAnswer, JobsRequest, Past
from .records import Attempt, History
from .story import JobRecord
from .times import Period

if TYPE_CHECKING:
    from .store import Store

_TIMEOUT = 20
_MAX_LOGS = 5


@contextlib.contextmanager
def _opened() -> Iterator[Store]:
    from .store import Store  # noqa: PLC0415 - A Python without SQLite can still check health.

    with contextlib.closing(Store(STORE)) as store:
        yield store


def read_history(period: Period) -> History | None:
    """None where no watcher has run. Raises NodeError."""
    if not STORE.exists():
        return None
    with _opened() as store:
        return store.history(period)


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
    attempts: set[Attempt] = set()
    stored: list[Attempt] = []
    job = request["job"]
    if STORE.exists():
        with _opened() as store:
            for span, workers in request["windows"]:
                attempts.update(store.attempts_during(span, workers))
            stored = store.attempts_of(job) if job else []
    if not job:
        return JobsAnswer(attempts=list(attempts), job=None)
    choose_instance(request["condor_config"])
    # The log is the more recent, and the store reaches further back.
    by_start = {each.start: each for each in (*stored, *_logged(job))}
    own = [each for each in by_start.values() if each.start or len(by_start) == 1]
    others = [each for each in attempts if each.job != job]
    return JobsAnswer(attempts=others, job=JobRecord(attempts=own, starts=_starts(job)))


def _logged(job: str) -> list[Attempt]:
    with contextlib.suppress(ConfigError, OSError):
        if config := master_config("SHADOW_LOG", "DEBUG_TIME_FORMAT", *SYSLOG_SETTINGS):
            log, tag = Path(config.text("SHADOW_LOG", "/dev/null")), f"({job})".encode()
            files = sorted(log.parent.glob(f"{log.name}*"), key=lambda each: each.stat().st_mtime)
            lines: list[bytes] = []
            for path in files[-_MAX_LOGS:]:
                with path.open("rb") as file:
                    lines += (line for line in file if tag in line)
            if goes_to_syslog(config, "SHADOW_LOG"):
                texts = Syslog(senders_of(config), "shadow").read(0).texts
                lines += (
                    line
                    for line in b"".join(texts.values()).splitlines(keepends=True)
                    if tag in line
                )
            clock = Clock(time.time(), config.text("DEBUG_TIME_FORMAT"))
            return [each for each in Attempts().read(b"".join(lines), clock) if each.job == job]
    return []


def _starts(job: str) -> int | None:
    for tool in (("condor_q",), ("condor_history", "-match", "1")):
        said = attempt(*tool, job, "-af", "NumJobStarts ?: 0", timeout=_TIMEOUT).stdout.strip()
        if said.isdecimal():
            return int(said)
    return None
