"""Holds health's verdict against a real job's."""

# ruff: noqa: S101
from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import jobs
from .fault_table import Fault
from .health import fleet
from .playbooks import Run

_WORKER = "worker1.pool.test"
_PATIENCE = 120
_TIME_TO_UNSTALL = 60  # Three times the stall; health that is wrong for longer fails the test.
_PROBE_SECONDS = 3
_TIME_TO_FAIL = 8  # Twice what a job takes on the sound pool.


def check_fault(fault: Fault) -> None:
    def is_told(report: dict[str, Any]) -> bool:
        is_stall_wanted = fault.finding == "daemon_silent"
        return report["status"] != "unknown" and (is_stall_wanted or not _has_stall(report))

    with fault.cause(), ThreadPoolExecutor() as threads:
        job = threads.submit(jobs.runs_on, _WORKER, _PATIENCE if fault.job_runs else _TIME_TO_FAIL)
        run, report = _settled(is_told, f"--limit={fault.limit}", pool_smoke_timeout=_PROBE_SECONDS)
        assert job.result() == fault.job_runs, f"the job disagrees with the table:\n{run.output}"
    with ThreadPoolExecutor() as threads:
        job = threads.submit(jobs.runs_on, _WORKER, _PATIENCE)
        _check_cause(fault, run, report)
        run, report = _settled(
            lambda report: report["status"] == "healthy",
            pool_smoke_timeout=_PROBE_SECONDS,
            pool_health_since="3s" if fault.lingers else "10m",
        )
        assert job.result(), "the fault was not mended"
    # The printed report has neither a finding's evidence nor all that a host left unchecked.
    hosts = json.dumps(report["hosts"], indent=1)
    assert (report["status"], run.status) == ("healthy", 0), f"{run.output}\n{hosts}"


def _check_cause(fault: Fault, run: Run, report: dict[str, Any]) -> None:
    causes = [each for each in report["causes"] if each["severity"] != "info"]
    assert causes, run.output
    assert (causes[0]["id"], fault.host) in [(fault.finding, h) for h in causes[0]["hosts"]], (
        run.output
    )
    critical = [each for each in causes if each["severity"] == "critical"]
    assert critical == ([] if fault.job_runs else causes[:1]), run.output
    finding = next(f for f in report["hosts"][fault.host]["findings"] if f["id"] == fault.finding)
    assert fault.says in f"{finding['summary']} {finding['fix']}", run.output
    assert fault.echo in {"", *(each["id"] for each in finding["echoes"])}, run.output
    assert run.status == 2, run.output
    assert run.failed <= {host for each in causes for host in each["hosts"]}, run.output


def check_sound(layout: Callable[[], contextlib.AbstractContextManager[None]], told: str) -> None:
    with layout(), ThreadPoolExecutor() as threads:
        job = threads.submit(jobs.runs_on, _WORKER, _PATIENCE)
        run, report = _settled(lambda report: not _has_stall(report), patience=_TIME_TO_UNSTALL)
        assert job.result(), "the pool is not sound"
    assert report["status"] in {"healthy", "unknown"}, run.output
    assert told in {"", *(each["id"] for each in report["causes"])}, run.output
    assert run.status == 0, run.output
    assert jobs.runs_on(_WORKER, _PATIENCE), "the pool is not as it was"


def _has_stall(report: dict[str, Any]) -> bool:
    """A new schedd and the negotiator may log in to each other at once, and block for 20 s."""
    return any(
        each["id"] == "daemon_silent" and each["evidence"].get("daemon") in {"schedd", "negotiator"}
        for host in report["hosts"].values()
        for each in host["findings"]
    )


def _settled(
    is_final: Callable[[dict[str, Any]], bool],
    *options: str,
    patience: int = _PATIENCE,
    **variables: object,
) -> tuple[Run, dict[str, Any]]:
    """Health may say that it cannot tell yet, as it does in a daemon's first minute."""
    deadline = time.monotonic() + patience
    while True:
        run, report = fleet(*options, **variables)
        if is_final(report) or time.monotonic() > deadline:
            return run, report
