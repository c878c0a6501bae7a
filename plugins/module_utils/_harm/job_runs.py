"""Each run of a job that ended, once, with its cause, from the logs. No I/O."""

from __future__ import annotations

import enum
import re
from collections.abc import Container, Iterator
from typing import NamedTuple


class Cause(enum.Enum):
    FINISHED = "the job ended by itself, well or badly"
    OWNER = "its owner, its description or its files"
    POLICY = "a decision of HTCondor's, or the host at the other end"
    CUT_OFF = "the shadow and the worker could not talk"
    CRASH = "the shadow or the starter failed"


class Run(NamedTuple):
    job: str
    user: str
    worker: str
    cause: Cause
    line: str  # that tells of its end
    began: int  # as places in the log
    ended: int

    @property
    def cluster(self) -> str:
        return f"{self.user} {self.job.partition('.')[0]}"


class _Start(NamedTuple):
    job: str = ""
    user: str = ""
    worker: str = ""
    place: int = 0


_SCHEDD = re.compile(
    r"Started shadow for job (?P<started>\S+) on (?:\S*@)?(?P<worker>\S+) .*?for (?P<user>\S+),"
    r" \(shadow pid = (?P<new>\d+)"
    r"|Shadow pid (?P<pid>\d+) (?:for job (?P<job>\S+) )?(?:switching to job (?P<next>\d+\.\d+)"
    r"|(?:exited with status|reports job exit reason) (?P<status>\d+)|died.*)"
    r"|Putting job (?P<held>\S+) on hold"
)
_BY_STATUS = {
    **dict.fromkeys(("100", "103", "115"), Cause.FINISHED),
    **dict.fromkeys(("102", "113", "114"), Cause.OWNER),
    **dict.fromkeys(("107", "112", "116", "117", "118", "119"), Cause.POLICY),
    "108": Cause.CUT_OFF,
}
_EXCEPTION = "4"  # the status after any ERROR, whoever caused it
_SHADOW_LINE = re.compile(r"\((\d+\.\d+)\) \((\d+)(?:>\d+)?\): (.*)")
# An owner's doing stands. Of the others, a shadow's last word counts.
_SHADOW_SAYS = {
    Cause.OWNER: re.compile(
        r"Requesting graceful removal|Job \S+ .*: The job (?:attribute|exceeded) "
        r"|Do(?:Up|Down)load.*(?:(?:reading from|writing to) file|FILETRANSFER:)"
        r'|ERROR ".*(?:(?:reading from|writing to) file|[Uu]ser ?[Ll]og|initial working dir)'
    ),
    # A worker that cannot call back leaves no word here, so a start counts until files have moved.
    Cause.CUT_OFF: re.compile(
        r"Request to run on .* was ACCEPTED|Can no longer talk to|attempt to connect to"
        r"|Do(?:Up|Down)load: .*failed to (?:send|receive)"
        r'|ERROR ".*(?:initiate file transfer|Repeated attempts|[Cc]onnect|no longer talk)'
    ),
    # A job is given up when its worker has lost it, or has been gone for a whole lease.
    Cause.POLICY: re.compile(
        r"File transfer completed successfully|Request to run on .* was (?:REFUSED|DELAYED)"
        r'|Reconnect FAILED|Got SIG(?:TERM|QUIT)|Job \S+ going into Hold|ERROR "Error from'
        r"|ERROR: SECMAN:2007"  # The worker took the call, and was too busy to answer.
    ),
    Cause.CRASH: re.compile('ERROR "'),
}
_STARTD = re.compile(
    r"(?:(?P<slot>slot[\d_]+)\S*: )?(?:Remote owner is (?P<user>\S+)|Remote job ID is (?P<job>\S+)"
    r"|State change: (?P<policy>PREEMPT|SUSPEND|WANT_HOLD) is TRUE)"
    r"|(?P<end>Starter pid (?P<pid>\d+)"
    r" (?:exited with status (?P<status>\d+)|died on signal (?P<how>\d+)))"
    # The startd says the same of any child, such as a command that its configuration runs.
    r"(?!.*\n.*ERROR: Starter pid \d+ is not associated)"
    # Its slot is named on one of the next lines, unless the slot has gone.
    r"(?:.*\n(?:(?!.*(?:Starter pid|Remote |State change)).*\n){0,3}"
    r".*? (?:(?P<freed>slot[\d_]+)\S*: )?State change: starter exited)?"
)
# Its shadow has been gone for a whole lease, or the job left what cannot be cleaned up.
_STARTER_GAVE_UP = {"2", "15", "16", "17", "18"}
_KILLED = "9"  # by the startd, or by the kernel for the job's memory


def runs_from_here(schedd_log: str, shadow_log: str) -> list[Run]:
    said = _what_shadows_said(shadow_log)
    runs: list[Run] = []
    starts: dict[str, _Start] = {}
    told: set[tuple[str, str]] = set()  # A shadow that waited for another job tells its end twice.
    for found in _SCHEDD.finditer(schedd_log):
        pid, place = found["pid"] or found["new"], found.end()
        start = starts.get(pid, _Start())
        job = found["job"] or start.job
        if found["held"]:
            if runs and runs[-1].job == found["held"] and runs[-1].cause is Cause.CUT_OFF:
                # HTCondor holds a job for what a second try would not mend.
                runs[-1] = runs[-1]._replace(cause=Cause.POLICY)
        elif following := found["started"] or found["next"]:
            user, worker = found["user"] or start.user, found["worker"] or start.worker
            starts[pid] = _Start(following, user, worker, place)
            told.discard((following, pid))
        elif (job, pid) not in told:
            told.add((job, pid))
            cause = _cause_of_shadows_end(found["status"], said.get((job, pid)))
            runs.append(Run(job, start.user, start.worker, cause, found[0], start.place, place))
    return runs


def jobs_cut_off(shadow_log: str) -> set[str]:
    """Those whose shadows, by their last word, are failing to reach the worker."""
    last_words = {job: text for job, _pid, text in _SHADOW_LINE.findall(shadow_log)}
    return {job for job, text in last_words.items() if text.startswith("attempt to connect to")}


def _what_shadows_said(log: str) -> dict[tuple[str, str], Cause]:
    said: dict[tuple[str, str], Cause] = {}
    for job, pid, text in _SHADOW_LINE.findall(log):
        cause = next((each for each, words in _SHADOW_SAYS.items() if words.match(text)), None)
        is_new_run = text.startswith("Request to run")
        if cause and (is_new_run or said.get((job, pid)) is not Cause.OWNER):
            said[job, pid] = cause
    return said


def _cause_of_shadows_end(status: str | None, said: Cause | None) -> Cause:
    cause = _BY_STATUS.get(status or "", Cause.CRASH)
    if cause in {Cause.FINISHED, Cause.OWNER}:
        return cause
    if cause is Cause.CRASH and status != _EXCEPTION and said is not Cause.OWNER:
        return cause
    return said or cause


def orderly_starters(starter_log: str) -> set[str]:
    """Their pids. One that is told to stop may say that it exits with 0, and then fail to."""
    return set(re.findall(r"pid (\d+) EXITING WITH STATUS 0", starter_log))


def runs_here(startd_log: str, orderly: Container[str] = ()) -> Iterator[Run]:
    users: dict[str, str] = {}
    starts: dict[str, _Start] = {}
    judged: set[str] = set()  # the slots whose present run the policy has already ended
    for found in _STARTD.finditer(startd_log):
        slot, place = found["slot"] or found["freed"] or "", found.end()
        start = starts.get(slot, _Start())
        if found["user"]:
            users[slot] = found["user"]
        elif found["job"]:
            starts[slot] = _Start(found["job"], users.get(slot, ""), "", place)
            judged.discard(slot)
        elif slot not in judged:
            cause = Cause.POLICY if found["policy"] else _cause_of_starters_end(found, orderly)
            if found["policy"]:
                judged.add(slot)
            yield Run(
                start.job, start.user, "", cause, found["end"] or found[0], start.place, place
            )


def _cause_of_starters_end(found: re.Match[str], orderly: Container[str]) -> Cause:
    if found["status"] == "0":
        return Cause.FINISHED
    if found["status"] in _STARTER_GAVE_UP or found["how"] == _KILLED or found["pid"] in orderly:
        return Cause.POLICY
    return Cause.CRASH
