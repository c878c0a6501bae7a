"""The logs that HTCondor sends to syslog, from the journal, as it would write them to files."""

from __future__ import annotations

import contextlib
import itertools
import pwd
import re
import time
from pathlib import Path
from typing import NamedTuple

from .._node.changes import stat_of
from .._node.errors import NodeError
from .._node.journal import JOURNALD, Entry, Senders, newest_first
from .config import Config
from .master import find_master

SYSLOG_SETTINGS = ("LOG", "LOG_TO_SYSLOG")
_SHADOW = "condor_shadow"
_LOGS = {
    "condor_master": "MasterLog",
    "condor_collector": "CollectorLog",
    "condor_negotiator": "NegotiatorLog",
    "condor_schedd": "SchedLog",
    _SHADOW: "ShadowLog",
    "condor_startd": "StartLog",
    "condor_starter": "StarterLog",
    "condor_shared_port": "SharedPortLog",
    "condor_had": "HADLog",
    "condor_replication": "ReplicationLog",
    "condor_defrag": "DefragLog",
}
MOST_LINES = 300_000
_MOST_SHADOWS = 2000  # whose jobs are looked up in one read
_NO_JOB = "?.?"
_TAKES_A_JOB = re.compile(r"(?:Initializing a \S+ shadow for|Switching to new) job (\d+\.\d+)")
_STARTS_OR_ENDS = "****"
_OF_A_TRANSFER = ("DoUpload: ", "DoDownload: ")
NO_LINE = "the journal has no line of HTCondor's daemons, or only root (-b) may read them"
_DROPPED = "journald dropped some lines; set LogRateLimitIntervalSec=0 in HTCondor's unit"


class Logged(NamedTuple):
    texts: dict[str, bytes]  # by the name that the file would have, such as SchedLog
    newest: int  # the time of the last line in microseconds, also if it is too old for `texts`
    gap: str  # why lines may be missing


def goes_to_syslog(config: Config, setting: str) -> bool:
    """`setting` is one such as SCHEDD_LOG. The config has it, and SYSLOG_SETTINGS."""
    everything = config.text("LOG_TO_SYSLOG").lower() in {"true", "t", "yes", "1"}
    return everything or config.text(setting) == "SYSLOG"


def senders_of(config: Config) -> Senders:
    """The accounts that could write the files too, in the unit of this master."""
    folder, master = stat_of(Path(config.text("LOG", "/"))), find_master(config)
    units = re.findall(r"[^/\n]+\.(?:service|scope)", master.read("cgroup") if master else "")
    accounts = {0, folder.st_uid if folder else 0}
    with contextlib.suppress(KeyError):
        accounts.add(pwd.getpwnam("condor").pw_uid)
    return Senders(frozenset(accounts), frozenset(units))


class Syslog:
    """`daemons` are such as schedd. With none, it reads the logs of all."""

    def __init__(self, senders: Senders, *daemons: str, timeout: float = 30) -> None:
        self.senders, self._timeout = senders, timeout
        self._programs = [f"condor_{name.lower()}" for name in daemons] or list(_LOGS)
        self._jobs: dict[int, str] = {}  # by the shadow's pid

    def read(self, after: float, most: int = MOST_LINES) -> Logged:
        """The last lines that are newer than a time, in seconds."""
        entries, newest, gap = self._entries(round(after * 1e6), most)
        if len(self._jobs) > MOST_LINES:  # A shadow that is killed logs no end.
            self._jobs.clear()
        self._look_up_jobs(entries)
        lines: dict[str, list[str]] = {}
        for second, group in itertools.groupby(entries, lambda each: each.microseconds // 10**6):
            stamp = time.strftime("%Y-%m-%d %H:%M:%S%z", time.localtime(second))
            for each in group:
                if text := self._with_its_job(each) if each.program == _SHADOW else each.message:
                    log = _LOGS.get(each.program, each.program)
                    lines.setdefault(log, []).append(f"{stamp} {text}\n")
        texts = {log: "".join(found).encode(errors="replace") for log, found in lines.items()}
        return Logged(texts, newest, gap)

    def _entries(self, after: int, most: int) -> tuple[list[Entry], int, str]:
        entries: list[Entry] = []
        newest, gap = 0, ""
        with contextlib.closing(newest_first(self.senders, self._programs, self._timeout)) as found:
            try:
                for each in found:
                    if each.program == JOURNALD:
                        gap = _DROPPED if each.microseconds > after else gap
                        continue
                    newest = newest or each.microseconds
                    if each.microseconds <= after:
                        break
                    if len(entries) == most:
                        gap = f"only the journal's last {most:,} lines were read"
                        break
                    entries.append(each)
            except NodeError as error:
                gap = str(error)
        return entries[::-1], newest, gap or ("" if newest else NO_LINE)

    def _look_up_jobs(self, entries: list[Entry]) -> None:
        """A shadow names its job only as it takes it, and may go on to another."""
        first = {each.pid: each for each in reversed(entries) if each.program == _SHADOW}
        older = (pid for pid, each in first.items() if not each.message.startswith("*****"))
        unknown = set(itertools.islice((p for p in older if p not in self._jobs), _MOST_SHADOWS))
        if not unknown:
            return
        earlier = newest_first(self.senders, [_SHADOW], self._timeout, sorted(unknown))
        with contextlib.closing(earlier), contextlib.suppress(NodeError):
            for each in itertools.islice(earlier, MOST_LINES):
                if each.pid in unknown and each.microseconds < first[each.pid].microseconds:
                    if job := _job_from(each.message):
                        self._jobs[each.pid] = job
                        unknown.remove(each.pid)
                    if not unknown:
                        return

    def _with_its_job(self, entry: Entry) -> str:
        """In a file each line begins with the job and the pid, which syslog does not get."""
        job = self._jobs.get(entry.pid, _NO_JOB)
        if (following := _job_from(entry.message)) == _NO_JOB:
            self._jobs.pop(entry.pid, None)
        elif following:
            job = self._jobs[entry.pid] = following
        # A transfer has a process of its own, and the shadow repeats what that says of a failure.
        if job == _NO_JOB and entry.message.startswith(_OF_A_TRANSFER):
            return ""
        return f"({job}) ({entry.pid}): {entry.message}"


def _job_from(message: str) -> str:
    """The job that a shadow has from this line on, or nothing if the line does not tell."""
    if message.startswith(_STARTS_OR_ENDS):
        return _NO_JOB
    found = _TAKES_A_JOB.match(message)
    return found[1] if found else ""
