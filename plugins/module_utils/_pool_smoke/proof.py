"""Has a real job take a file to each worker and back, and says what that proves."""

from __future__ import annotations

import os
import pwd
import re
import time
from collections.abc import Mapping
from typing import NamedTuple

from .._cedar.sinful import Address, find_sinful
from .._condor.collector import status_rows
from .._condor.environment import follow_master
from .._node.errors import NodeError
from .._text import printable
from .interface import Request, Result
from .jobs import MEMORY_MB, Job, Jobs, jobs_of

_HELD = 5
_GRACE = 120  # after the timeout, until the schedd removes what we could not
_HAS_ROOM = f'State == "Unclaimed" && Cpus >= 1 && Memory >= {MEMORY_MB} && Start =!= false'
_FULL = "it has no free slot"


class _Listed(NamedTuple):
    machine: str
    has_room: bool


def prove(request: Request) -> Result:
    follow_master(request["condor_config"])
    user = _account(request["user"])
    result = Result(passed=[], broken={}, untested={})
    listed = _look_up(request["workers"])
    for worker in request["workers"]:
        if worker not in listed:
            result["broken"][worker] = "the submit node's collector does not list it"
        elif not listed[worker].has_room:
            result["untested"][worker] = _FULL
    if chosen := [worker for worker, each in listed.items() if each.has_room]:
        with jobs_of(user) as jobs:
            machines = [listed[worker].machine for worker in chosen]
            jobs.submit(machines, request["commands"], request["timeout"] + _GRACE)
            left, intact = _wait(jobs, request["timeout"]), jobs.intact_copies()
        _judge(chosen, left, intact, request, result)
    return result


def _account(name: str) -> pwd.struct_passwd:
    if os.geteuid() != 0:
        raise NodeError("this needs root: connect as root, or let Ansible use become.")
    try:
        user = pwd.getpwnam(name)
    except KeyError:
        user = None
    if user is None or user.pw_uid == 0:
        raise NodeError(f"pool_smoke_job_user: {name} is no ordinary account here. Name another.")
    return user


def _look_up(workers: Mapping[str, str]) -> dict[str, _Listed]:
    """By address, since the inventory's names need not be HTCondor's."""
    slots: dict[tuple[Address, str], _Listed] = {}
    rows = status_rows("startd", "DynamicSlot =!= true", ["MyAddress", "Machine", _HAS_ROOM])
    for address, machine, has_room in sorted(rows, key=lambda row: row[2] == "true"):
        if (found := find_sinful(address)) and re.fullmatch(r"[\w.-]+", machine):
            slots[found.primary, found.endpoint] = _Listed(machine, has_room == "true")
    sinfuls = {worker: find_sinful(address) for worker, address in workers.items()}
    keys = {worker: (each.primary, each.endpoint) for worker, each in sinfuls.items() if each}
    return {worker: slots[key] for worker, key in keys.items() if key in slots}


def _wait(jobs: Jobs, seconds: int) -> dict[int, Job]:
    """Those that have not ended."""
    deadline = time.monotonic() + seconds
    while True:
        time.sleep(1)
        left = jobs.in_queue()
        if time.monotonic() > deadline or all(job["JobStatus"] == _HELD for job in left.values()):
            return left


def _judge(
    chosen: list[str], left: dict[int, Job], intact: set[int], request: Request, result: Result
) -> None:
    seconds = request["timeout"]
    is_negotiating = bool(intact) or any(
        "LastRejMatchReason" in job or "LastMatchTime" in job for job in left.values()
    )
    listed = _look_up(request["workers"]) if left else {}
    for number, worker in enumerate(chosen):
        job = left.get(number)
        if number in intact:
            result["passed"].append(worker)
        elif job is None:
            result["broken"][worker] = "the job ended, and its file did not come back intact"
        elif job["JobStatus"] == _HELD:
            result["broken"][worker] = f"the job was held: {printable(job.get('HoldReason', ''))}"
        elif job.get("NumShadowStarts"):
            result["broken"][worker] = f"the job was started, and did not end in {seconds} s"
        elif worker in listed and not listed[worker].has_room:
            result["untested"][worker] = _FULL
        elif "LastMatchTime" in job:
            result["broken"][worker] = (
                "the job was matched, and the schedd could not claim the slot"
            )
        elif is_negotiating:
            why = printable(job.get("LastRejMatchReason", "others came first"))
            result["untested"][worker] = f"the negotiator gave it no slot in {seconds} s ({why})"
        else:
            result["broken"][worker] = f"no negotiator looked at the job in {seconds} s"
