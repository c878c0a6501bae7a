"""What a submit node knows of one job, besides the watcher's record."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator

from ..._condor.collector import status_rows
from ..._condor.config import Config, ConfigError
from ..._node.commands import attempt
from ..._node.errors import NodeError
from ..logs import events
from ..logs.stamps import Clock
from .queue import Queue
from .records import EVICTED, FAILED, FINISHED, HELD, LOST, REMOVED, RETRIED, Attempt
from .story import JobRecord

_TIMEOUT = 20
_FEW_MACHINES = 100
_IDLE = "1"
_KEYWORDS = {"true", "false", "undefined", "error", "is", "isnt", "root", "parent"}
_OUTCOMES = {
    events.EVICTED: EVICTED,
    events.TERMINATED: FINISHED,
    events.EXCEPTION: FAILED,
    events.ABORTED: REMOVED,
    events.HELD: HELD,
    events.RECONNECT_FAILED: LOST,
}


def job_record(job: str, stored: list[Attempt]) -> JobRecord:
    """The journal has the last seconds. The event log is its owner's, so it only fills a lack."""
    by_start = {each.start: each for each in _in_the_journal(job, stored)}
    by_start |= {each.start: each for each in stored if each.end or each.start not in by_start}
    ad = _ad_of(job)
    if not by_start and ad.get("UserLog", "").startswith("/"):
        with contextlib.suppress(OSError):
            by_start = {each.start: each for each in runs_in_event_log(ad["UserLog"], job)}
    is_idle = ad.get("JobStatus") == _IDLE
    return JobRecord(
        attempts=list(by_start.values()),
        starts=int(ad["Starts"]) if ad.get("Starts", "").isdecimal() else None,
        is_idle=is_idle,
        fits=_machines_that_fit(job) if is_idle else None,
    )


def runs_in_event_log(path: str, job: str) -> list[Attempt]:
    """A user chooses the path, so it may be a pipe. Raises OSError."""
    with open(os.open(path, os.O_NONBLOCK), "rb") as file:
        is_a_file = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        log = file.read(events.MOST_BYTES) if is_a_file else b""
    own = (each for each in events.read_events(log, Clock(time.time())) if each.job == job)
    return _runs(own)


def _runs(logged: Iterable[events.Event]) -> list[Attempt]:
    runs: list[Attempt] = []
    for each in logged:
        run = runs[-1] if runs else None
        if each.code in {events.EXECUTING, events.NODE_EXECUTING}:
            if run and not run.end and each.code == events.NODE_EXECUTING:
                runs[-1] = run._replace(other_machines=f"{run.other_machines} {each.machine}")
            else:
                new = Attempt(each.job, each.time, each.machine, each.address, owner="?")
                runs.append(new._replace(executing=each.time))
        elif each.code == events.DISCONNECTED and run and not run.end:
            cut = run._replace(cut_off=each.time, reconnected=None, earlier_cuts=run.survived_cuts)
            runs[-1] = cut._replace(machine=run.machine or each.machine)
        elif each.code == events.RECONNECTED and run:
            runs[-1] = run._replace(reconnected=each.time)
        # An eviction is logged first, and then the hold or the removal behind it.
        elif each.code in _OUTCOMES and run and each.time <= (run.end or each.time) + 3:
            runs[-1] = _ended(run, each)
        elif each.code == events.HELD and each.machine:  # Its input did not arrive.
            runs.append(_ended(Attempt(each.job, each.time, each.machine, owner="?"), each))
    return runs


def _ended(run: Attempt, event: events.Event) -> Attempt:
    outcome = RETRIED if "was requeued" in event.text else _OUTCOMES[event.code]
    code, subcode = (re.findall(r"Code (\d{1,9}) Subcode (\d{1,9})", event.text) or [(0, 0)])[-1]
    reason = event.text[:300] if outcome in {HELD, REMOVED, LOST, FAILED} else ""
    return run._replace(
        end=event.time, outcome=outcome, reason=reason, code=int(code), subcode=int(subcode)
    )


def _in_the_journal(job: str, stored: list[Attempt]) -> Iterator[Attempt]:
    keys = re.compile(
        rb"10\d (?:%b|0%b\.-1)\b"
        % (re.escape(job.encode()), job.split(".", maxsplit=1)[0].encode())
    )
    with contextlib.suppress(ConfigError, OSError):
        with open(Config(["JOB_QUEUE_LOG"], "SCHEDD").text("JOB_QUEUE_LOG"), "rb") as journal:
            lines = b"".join(filter(keys.match, journal))
        queue = Queue(each for each in stored if not each.end)
        yield from queue.read(lines, time.time(), is_live=False)


def _ad_of(job: str) -> dict[str, str]:
    fields = {"Starts": "NumJobStarts ?: 0", "JobStatus": "JobStatus", "UserLog": "UserLog"}
    for tool in (("condor_q",), ("condor_history", "-match", "1")):
        if said := attempt(*tool, job, "-af:t", *fields.values(), timeout=_TIMEOUT).stdout.strip():
            return dict(zip(fields, said.split("\t")))
    return {}


def _machines_that_fit(job: str) -> list[str] | None:
    """Also those that are only busy, so the job is taken to ask for no cores, memory or disk."""
    listed = attempt("condor_q", "-long:new", job, timeout=_TIMEOUT).stdout
    ad = listed[listed.find("[") + 1 : listed.rfind("]")]
    # The collector has no target to match with, so the job's ad goes inside of each slot's.
    ad = re.sub(r"(?i)\bMY\.", "", re.sub(r"(?i)\bTARGET\.", "root.", ad))
    words = set(
        re.findall(r"\b[a-z]\w*", ad.lower().partition(" requirements = ")[2].split(";")[0])
    )
    of_the_slot = "".join(f"{each} = root.{each}; " for each in sorted(words - _KEYWORDS))
    nothing = "".join(f"; Request{each} = 0" for each in ("Cpus", "Memory", "Disk", "GPUs"))
    with contextlib.suppress(NodeError):
        fits = f"DynamicSlot =!= true && [{of_the_slot}{ad}{nothing}].Requirements"
        slots = status_rows("startd", fits, ["Machine"], timeout=_TIMEOUT)
        machines = {machine.lower() for (machine,) in slots}
        return sorted(machines) if len(machines) <= _FEW_MACHINES else None
    return None
