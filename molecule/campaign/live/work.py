"""Keeps a few jobs waiting on a submit node, so that the workers stay busy."""

from __future__ import annotations

import contextlib
import threading
import time

from lab.podman import LabError, shell, wait_for

from ..draw.work import draw_jobs
from ..plan import Host, Job, Plan, Pool

_SECONDS_BETWEEN_LOOKS = 10
_DESCRIPTION = """\
executable = /bin/sh
transfer_executable = false
arguments = "-c 'sleep {job.seconds}; {ending}'"
should_transfer_files = yes
transfer_input_files = {inputs}
transfer_output_files = result
request_cpus = {job.cores}
request_memory = 16
request_disk = 8192
log = events.log
submit_event_notes = {job.kind} {job.seconds}
My.Seconds = {job.seconds}
{more}
queue {job.count}
"""


def feed(plan: Plan, submit: Host, stop: threading.Event) -> None:
    jobs = draw_jobs(plan.seed, submit.name)
    waiting = sum(not host.is_idle for host in plan.pool.having("worker"))
    query = "timeout 20 condor_q -allusers -constraint 'JobStatus == 1' -af ProcId"
    while not stop.is_set():
        with contextlib.suppress(LabError):  # A fault may have the schedd just now.
            wanted = waiting - len(shell(submit.name, query).split())
            while wanted > 0:
                job = next(jobs)
                description = _description(job, plan.pool)
                shell(submit.name, "cd; timeout 20 condor_submit", user=job.user, stdin=description)
                wanted -= job.count
        stop.wait(_SECONDS_BETWEEN_LOOKS)


def wait_until_busy(pool: Pool) -> None:
    def is_busy() -> bool:
        time.sleep(3)
        starts = sum(log.count("Job executing") for log in event_logs(pool).values())
        return starts >= sum(not host.is_idle for host in pool.having("worker"))

    wait_for("jobs to run", is_busy, 600)


def event_logs(pool: Pool) -> dict[str, str]:
    script = "cat /home/*/events.log"
    return {host.name: shell(host.name, script, check=False) for host in pool.having("submit")}


def _description(job: Job, pool: Pool) -> str:
    inputs, ending = f"input{job.kilobytes}", f"cp input{job.kilobytes} result"
    if job.kind == "fetches":
        inputs += f", http://{pool.service.hostname}/data"
    elif job.kind == "lacks_output":
        ending = "true"
    elif job.kind != "plain":
        ending += "; exit 1"
    more = "max_retries = 1" if job.kind == "retried" else ""
    return _DESCRIPTION.format(job=job, inputs=inputs, ending=ending, more=more)
