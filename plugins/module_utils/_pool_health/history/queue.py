"""Reads the runs of jobs from the schedd's journal, in which no user can write another's job."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..._cedar.sinful import find_sinful
from ..._text import printable
from ..logs.transfers import server_in, without_secrets
from .records import (
    EVICTED,
    FAILED,
    FINISHED,
    HELD,
    LOST,
    REMOVED,
    RETRIED,
    UNKNOWN_END,
    Attempt,
)

_REASONS = ("HoldReason", "RemoveReason", "VacateReason", "RequeueReason")
# What is left of one run must not be taken for the next one's.
_OF_ONE_RUN = (
    *(*_REASONS, "HoldReasonCode", "HoldReasonSubCode", "VacateReasonCode", "VacateReasonSubCode"),
    *("JobCurrentStartExecutingDate", "ActivationExecutionDuration", "JobDisconnectedDate"),
    *("JobCurrentReconnectAttempt", "RemoteHosts", "ToE", "TransferInStarted"),
    *("ExitCode", "ExitSignal"),
)
_ATTRIBUTES = (
    *(*_OF_ONE_RUN, "JobStatus", "EnteredCurrentStatus", "JobCurrentStartDate", "Owner"),
    *("RemoteHost", "StartdIpAddr", "MachineAttrCpus0", "CpusProvisioned", "NumJobReconnects"),
    *("TransferInput", "Requirements", "ShadowBday"),
)
# Any of these can be the first sign of a job's next run, so the last one is settled before it.
_FIRST_SIGNS = {b"RemoteHost", b"JobCurrentStartDate", b"ShadowBday"}
_REMOVE_JOB, _SET, _DELETE = b"102", b"103", b"104"
# The schedd escapes a line break in a text.
_ENTRY = re.compile(
    rb"\n(10[234]) (\d{1,10}\.-?\d{1,9})(?: (%b)\b ?(.{0,2000})|(?=\n))"
    % "|".join(_ATTRIBUTES).encode()
)
_EXIT_TIME = re.compile(r"When = ([0-9]{1,11})\b")
_RUNNING = {"2", "6", "7"}
_BY_STATUS = {"3": REMOVED, "4": FINISHED, "5": HELD}
_BY_ITS_POLICY, _RECONNECT_FAILED = 3, 1008
_COULD_NOT_RUN = {12, 13, 1002, 1003, 1006, 1007, 1012, 1020, 1021, 1024, *range(1026, 1037)}
_SAME_START = 1  # The journal has whole seconds.
LONGEST_LOOK = 20
_MAX_CLUSTERS, _MAX_CUTS = 200_000, 20


@dataclass
class _Job:
    ad: dict[str, str] = field(default_factory=dict)
    has_lost_its_slot: bool = False
    has_just_reconnected: bool = False
    start_of_ended_run: float = 0

    @property
    def is_active(self) -> bool:
        """It runs, or is about to."""
        has_slot = "RemoteHost" in self.ad and not self.has_lost_its_slot
        return has_slot or self.ad.get("JobStatus") in _RUNNING

    def note(self, action: bytes, name: str, text: str) -> None:
        ad = self.ad
        if action == _REMOVE_JOB:
            self.has_lost_its_slot = True
            if ad.get("JobStatus") not in _BY_STATUS:
                ad["JobStatus"] = ""
        elif action == _DELETE:
            self.has_lost_its_slot |= name == "RemoteHost"
        elif (name, text.lower()) != ("JobDisconnectedDate", "undefined"):
            if name == "JobCurrentStartDate" and ad.get(name, text) != text:
                for each in _OF_ONE_RUN:
                    ad.pop(each, None)
            if name == "RemoteHost":
                self.has_lost_its_slot = False
            if name == "NumJobReconnects" and ad.get(name) != text:
                self.has_just_reconnected = True
            ad[name] = text


class Queue:
    def __init__(self, running: Iterable[Attempt] = ()) -> None:
        self.running = {each.job: each for each in running}
        self._jobs: dict[str, _Job] = {}  # only the active ones
        self._owners: dict[int, str] = {}  # this and the server of any URL are by the cluster
        self._servers: dict[int, str] = {}
        self._requirements: dict[str, int] = {}  # a hash, for each job that has its own
        self._gone: list[str] = []

    def read(self, block: bytes, now: float, *, is_live: bool) -> list[Attempt]:
        """The runs that these whole lines change. With `is_live` they were written just now."""
        changed: list[Attempt] = []
        touched: dict[str, None] = {}  # in the journal's order
        while self._gone:
            self._requirements.pop(self._gone.pop(), None)
        for action, key, name, value in _ENTRY.findall(b"\n" + block):
            job, text = key.decode(), value.decode(errors="replace")
            if job.endswith(".-1"):
                self._note_cluster(int(job[:-3]), action, name, text)
                continue
            if name == b"Requirements":
                if len(self._requirements) < _MAX_CLUSTERS:
                    self._requirements[job] = hash(text)
                continue
            if action == _REMOVE_JOB:
                self._gone.append(job)
            begins_anew = name in _FIRST_SIGNS and action == _SET
            if job in touched and (begins_anew or name == b"JobStatus" or action == _REMOVE_JOB):
                changed += self._settle(job, now, is_live=is_live)
            self._jobs.setdefault(job, _Job()).note(action, name.decode(), text)
            touched[job] = None
        for job in touched:
            changed += self._settle(job, now, is_live=is_live)
            if job not in self.running and not self._jobs[job].is_active:
                del self._jobs[job]
        return changed

    def end_the_missing(self, now: float) -> list[Attempt]:
        """Runs on record of which the whole journal has said nothing, or has said no end."""
        missing = [self.running.pop(job) for job in [*self.running] if job not in self._jobs]
        return [each._replace(end=now, outcome=UNKNOWN_END) for each in missing]

    def batch_of(self, job: str) -> str:
        """Its cluster, and any requirements of its own. They decide where it can run."""
        return f"{job.partition('.')[0]} {self._requirements.get(job, '')}"

    def _note_cluster(self, cluster: int, action: bytes, name: bytes, text: str) -> None:
        if action == _REMOVE_JOB:
            self._owners.pop(cluster, None)
            self._servers.pop(cluster, None)
        elif name == b"Owner" and len(self._owners) < _MAX_CLUSTERS:
            self._owners[cluster] = sys.intern(_text(text)[:64])
        elif name == b"TransferInput" and cluster in self._owners and (server := server_in(text)):
            self._servers[cluster] = sys.intern(server)

    def _settle(self, job: str, now: float, *, is_live: bool) -> list[Attempt]:
        state, known = self._jobs[job], self.running.get(job)
        ad = state.ad
        start = _time(ad, "JobCurrentStartDate", now)
        changed = []
        if known and start and abs(known.start - start) > _SAME_START:
            changed.append(_ended(self.running.pop(job), {}, start))
            known = None
        if not known:
            is_placed = "RemoteHost" in ad and ad.get("JobStatus") in _RUNNING
            if not (start and is_placed) or start == state.start_of_ended_run:
                return changed
            known = self._begun(job, ad, start)
        attempt = _with_cuts(_with_times(known, ad), state, now, is_live=is_live)
        if "TransferInStarted" in ad and not attempt.server:
            attempt = attempt._replace(server=self._servers.get(int(job.partition(".")[0]), ""))
        if ad.get("JobStatus", "2") in _RUNNING:
            is_new = self.running.get(job) != attempt or not attempt.executing
            self.running[job] = attempt
            return [*changed, attempt] if is_new else changed
        self.running.pop(job, None)
        state.start_of_ended_run = start
        entered = _time(ad, "EnteredCurrentStatus", now)
        end = entered if entered >= attempt.start else max(now, attempt.start)
        return [*changed, _ended(attempt, ad, end)]

    def _begun(self, job: str, ad: dict[str, str], start: float) -> Attempt:
        slots = _text(ad.get("RemoteHosts", ad["RemoteHost"])).lower().split(",")
        machine, *others = dict.fromkeys(each.rpartition("@")[2].strip() for each in slots)
        address = find_sinful(ad.get("StartdIpAddr", ""))
        cores = _number(ad, "MachineAttrCpus0") or _number(ad, "CpusProvisioned") or 1
        return Attempt(
            job,
            start,
            machine,
            printable(address.primary.host) if address else "",
            owner=self._owners.get(int(job.partition(".")[0]), "?"),
            cores=int(cores) * len(slots),
            other_machines=" ".join(others),
        )


def _with_times(attempt: Attempt, ad: dict[str, str]) -> Attempt:
    executing = _number(ad, "JobCurrentStartExecutingDate")
    if executing < attempt.start:
        return attempt
    # The shadow's duration includes any time for which the news of the exit was held up.
    ran, stamped = _number(ad, "ActivationExecutionDuration"), _EXIT_TIME.search(ad.get("ToE", ""))
    exits = [executing + ran] if ran else []
    exits += [int(stamped[1])] if stamped and int(stamped[1]) >= executing else []
    return attempt._replace(executing=executing, exited=min(exits, default=None))


def _with_cuts(attempt: Attempt, job: _Job, now: float, *, is_live: bool) -> Attempt:
    """The date stays long after a shadow is back. A new schedd gives each run a new shadow."""
    ad, is_back = job.ad, job.has_just_reconnected
    job.has_just_reconnected = False
    cut_off, born = (_time(ad, name, now) for name in ("JobDisconnectedDate", "ShadowBday"))
    cut_off = max(cut_off, born if born > attempt.start + _SAME_START else 0)
    is_trying = _number(ad, "JobCurrentReconnectAttempt") > 0
    known_until = max(attempt.start - 1, attempt.cut_off or 0)
    if cut_off <= known_until and is_live and is_trying and not attempt.is_cut_off:
        cut_off = now
    if cut_off > known_until:
        earlier = attempt.survived_cuts[-_MAX_CUTS:]
        attempt = attempt._replace(cut_off=cut_off, reconnected=None, earlier_cuts=earlier)
    has_left = ad.get("JobStatus") not in _RUNNING and not is_back
    if attempt.is_cut_off and not is_trying and not has_left:
        return attempt._replace(reconnected=now)
    return attempt


def _ended(attempt: Attempt, ad: dict[str, str], end: float) -> Attempt:
    outcome = _BY_STATUS.get(ad.get("JobStatus", ""), "")
    kind = "Hold" if outcome == HELD else "Vacate"
    code, subcode = (int(_number(ad, f"{kind}Reason{each}")) for each in ("Code", "SubCode"))
    if not outcome and "RequeueReason" in ad and not code:
        outcome = RETRIED
    elif not outcome and (attempt.is_cut_off or code == _RECONNECT_FAILED):
        outcome = LOST
    elif not outcome and code:
        outcome = FAILED if code in _COULD_NOT_RUN else EVICTED
    has_exited = outcome in {FINISHED, RETRIED} or code == _BY_ITS_POLICY
    names = {HELD: "HoldReason", REMOVED: "RemoveReason", RETRIED: "RequeueReason"}
    reason = "" if outcome == FINISHED else _text(ad.get(names.get(outcome, "VacateReason"), ""))
    return attempt._replace(
        end=end,
        outcome=outcome or UNKNOWN_END,
        reason=without_secrets(reason)[:300],
        code=code,
        subcode=subcode,
        exit_code=int(_number(ad, "ExitCode") or -_number(ad, "ExitSignal")) if has_exited else 0,
        exited=attempt.exited if (attempt.exited or 0) <= end else None,
    )


def _number(ad: dict[str, str], name: str) -> float:
    """The owner of the job may have put anything there."""
    text = ad.get(name, "").partition(".")[0]
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 12 else 0


def _time(ad: dict[str, str], name: str, now: float) -> float:
    """A look takes a while, so the schedd may have written this after `now`."""
    moment = _number(ad, name)
    return moment if moment <= now + LONGEST_LOOK else now


def _text(value: str) -> str:
    return printable(value.strip('"').replace('\\"', '"'))
