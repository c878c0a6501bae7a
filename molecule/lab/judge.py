"""Holds health's verdict, at its default settings, against a real job's."""

# ruff: noqa: S101
from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import jobs
from .fault_table import Fault
from .mending import Advice
from .recordings import Look, keep, look

Report = dict[str, Any]
_WORKER = "worker1.pool.test"
_FOR_A_JOB = 120
_NO_JOB_FOR = 24  # six times what one takes on the sound pool, and eight negotiation cycles
# A verdict that is open or stale is asked for again, but by no run that starts later than this.
_TO_NAME = 70  # A daemon has a minute to be listed.
_TO_CLEAR = 30  # from when a job has run: three of the lab's updates


def check_fault(name: str, fault: Fault) -> None:
    """The cause is taken away only at the end: until then nothing is done but what the fix says."""

    def is_told(report: Report) -> bool:
        is_stall_wanted = fault.finding == "daemon_silent"
        return report["status"] != "unknown" and (is_stall_wanted or not _has_stall(report))

    with contextlib.ExitStack() as afterwards, fault.cause(), ThreadPoolExecutor() as threads:
        began = time.monotonic()
        job = threads.submit(jobs.runs_on, _WORKER, _FOR_A_JOB if fault.job_runs else _NO_JOB_FOR)
        during = _look_until(is_told, _TO_NAME, f"--limit={fault.limit}")
        named, has_run = time.monotonic() - began, job.result()
        assert has_run == fault.job_runs, f"the job disagrees with the table:\n{during.run.output}"
        fix = require_named(fault, during.report)
        require_steps_in(fix, fault)
        causes = _faults(during.report)
        assert during.run.status == 2, during.run.output
        assert during.run.failed <= {host for each in causes for host in each["hosts"]}

        mended = time.monotonic()
        for step in fault.fix:
            step.take(Advice(fix, causes[0]["hosts"], afterwards))
        assert jobs.runs_on(_WORKER, _FOR_A_JOB), f"no job runs after: {fix}\n{look().run.output}"
        job_ran = time.monotonic() - mended
        after = _look_until(is_over, _TO_CLEAR)
        seconds = {"named": named, "job_ran": job_ran, "cleared": time.monotonic() - mended}
    seconds = {name: round(value) for name, value in seconds.items()}
    keep(name, seconds=seconds, during=during.recording, after=after.recording)
    assert is_over(after.report), f"not healthy after: {fix}\n{after.run.output}"
    assert after.run.status == 0, after.run.output


def require_named(fault: Fault, report: Report) -> str:
    """Returns the fix."""
    causes = _faults(report)
    assert causes, report["status"]
    assert (causes[0]["id"], fault.host in causes[0]["hosts"]) == (fault.finding, True), causes
    critical = [each for each in causes if each["severity"] == "critical"]
    assert critical == ([] if fault.job_runs else causes[:1]), causes
    finding = next(f for f in report["hosts"][fault.host]["findings"] if f["id"] == fault.finding)
    assert fault.says in f"{finding['summary']} {finding['fix']}", finding
    assert fault.echo in {"", *(each["id"] for each in finding["echoes"])}, finding
    return str(finding["fix"])


def require_steps_in(fix: str, fault: Fault) -> None:
    unnamed = [words for step in fault.fix for words in step.words if words not in fix]
    assert fault.fix
    assert not unnamed, f"{unnamed} is not in: {fix}"


def is_over(report: Report) -> bool:
    return bool(report["status"] == "healthy")


def require_sound() -> None:
    assert jobs.runs_on(_WORKER, _FOR_A_JOB), "the pool is not as it was"


def check_sound(
    name: str, layout: Callable[[], contextlib.AbstractContextManager[None]], told: str
) -> None:
    with layout(), ThreadPoolExecutor() as threads:
        job = threads.submit(jobs.runs_on, _WORKER, _FOR_A_JOB)
        during = _look_until(lambda report: not _has_stall(report), _TO_CLEAR)
        assert job.result(), "the pool is not sound"
    keep(name, during=during.recording)
    require_no_alarm(told, during.report)
    assert during.run.status == 0, during.run.output


def require_no_alarm(told: str, report: Report) -> None:
    assert report["status"] in {"healthy", "unknown"}, report["causes"]
    assert told in {"", *(each["id"] for each in report["causes"])}, report["causes"]


def _faults(report: Report) -> list[dict[str, Any]]:
    return [each for each in report["causes"] if each["severity"] != "info"]


def _has_stall(report: Report) -> bool:
    """A new schedd and the negotiator may log in to each other at once, and block for 20 s."""
    return any(
        each["id"] == "daemon_silent" and each["evidence"].get("daemon") in {"schedd", "negotiator"}
        for host in report["hosts"].values()
        for each in host["findings"]
    )


def _look_until(is_final: Callable[[Report], bool], seconds: int, *options: str) -> Look:
    deadline = time.monotonic() + seconds
    while not is_final((seen := look(*options)).report) and time.monotonic() < deadline:
        time.sleep(2)
    return seen
