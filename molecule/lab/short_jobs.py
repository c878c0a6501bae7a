"""Jobs of a second or two that keep starting and returning a file, and the harm done to them.

A job that sleeps notices nothing of a closed port. One that starts or ends just then does.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .podman import shell, wait_for

USER = "busy"  # not the one who submits the other jobs, so that neither sees the other's
WORKERS = ("worker1", "worker2")
# What `account_from` expects of a job.
RETURNS_ITS_ID = """\
executable = /bin/sh
transfer_executable = false
arguments = "-c '{script}; echo $(Cluster).$(Process) > out.$(Cluster).$(Process)'"
should_transfer_files = yes
transfer_output_files = out.$(Cluster).$(Process)
request_memory = 16
request_disk = 1024
log = job.log
"""
# A worker has ten ShortSlots. Each stream is a submitter, or HTCondor 25 matches only the first.
_DESCRIPTION = RETURNS_ITS_ID.format(script="sleep $(seconds)")
_DESCRIPTION += """\
seconds = 1.$RANDOM_INTEGER(0, 9)
requirements = Machine == "{worker}.pool.test"
request_shortslots = {share}
batch_name = {worker}
accounting_group = {worker}
queue {count}
"""
_QUEUED = 300  # for each job that runs at once: enough for ten minutes
_QUEUE_TRIES = 6  # of 20 s each
_EXECUTING, _ENDED = "001", "005"
_HARMFUL = {
    "004": "evicted",
    "007": "its shadow failed",
    "012": "held",
    "022": "disconnected",
    "024": "could not reconnect",
}
_SCHEDD_LOG = "cat /var/log/condor/SchedLog* || journalctl -o cat -t condor_schedd _UID=0"
_SHADOW_START = re.compile(r"Started shadow for job (\S+) .*shadow pid = (\d+)")
_SHADOW_END = re.compile(r"Shadow pid (\d+) (?:for job \S+ )?(exited with status \d+|died.*)")
_JOB_EXITED = {"exited with status 100", "exited with status 115"}  # 115: and its claim ends too


class Account(NamedTuple):
    finished: int
    harm: list[str]


def start(workers: Iterable[str] = WORKERS, at_once: int = 1) -> None:
    """Have jobs stream through these workers. A new stream has returned a file by the end."""
    queued = Counter(_as_user("condor_q -af JobBatchName").split())
    size = {"share": 10 // at_once, "count": _QUEUED * at_once}
    clusters = {
        worker: _as_user("condor_submit -terse", _DESCRIPTION.format(worker=worker, **size))
        for worker in workers
        if queued[worker] < size["count"] / 2
    }
    for worker, jobs in clusters.items():
        if not queued[worker]:
            _wait_for_file(f"out.{jobs.partition('.')[0]}.*")


def stop(workers: Iterable[str] = WORKERS) -> None:
    """End these workers' streams. Jobs that run are left to finish."""
    chosen = " || ".join(f'JobBatchName == "{worker}"' for worker in workers)
    if not _queue_once_it_answers(f"-limit 1 -constraint '{chosen}' -af ClusterId"):
        return
    _as_user(f"condor_qedit -constraint '{chosen}' Requirements false")
    claimed = " || ".join(f'Machine == "{worker}.pool.test"' for worker in workers)
    running = f"condor_q -constraint 'JobStatus != 1 && ({chosen})' -af ClusterId"
    claims = f"condor_status -constraint 'RemoteOwner =!= undefined && ({claimed})' -af RemoteOwner"
    wait_for("the short jobs to end", lambda: not _as_user(running))
    wait_for("their claims to end", lambda: f"{USER}@" not in _as_user(claims))
    _as_user(f"condor_rm -constraint '{chosen}'")
    wait_for("them to leave the queue", lambda: not _as_user(running))


def account() -> Account:
    """Of every short job so far, once each stream has finished one that starts after this call.

    So what was going on has had its effect, and a pool that runs nothing does not pass.
    """
    rows = _queue_once_it_answers("-constraint 'JobStatus == 1' -af JobBatchName ClusterId ProcId")
    idle = sorted((row.split() for row in rows.splitlines()), key=_turn, reverse=True)
    for job in {worker: ".".join(job) for worker, *job in idle}.values():
        if not so_far().harm:  # An evicted job's slot can stay stuck for minutes.
            _wait_for_file(f"out.{job}")
    return so_far()


def _queue_once_it_answers(options: str) -> str:
    """Behind a closed firewall a schedd blocks on its own calls, for longer than condor_q waits."""
    return _as_user(f"for try in $(seq {_QUEUE_TRIES}); do condor_q {options} && exit; done; false")


def _turn(row: list[str]) -> list[int]:
    return [int(number) for number in row[1:]]


def _wait_for_file(pattern: str) -> None:
    wait_for(f"a short job to return {pattern}", lambda: _as_user(f"find . -name '{pattern}'"), 300)


def so_far() -> Account:
    """From the job log and the SchedLog, as they are now."""
    return account_from(_as_user, _SCHEDD_LOG)


def account_from(in_job_folder: Callable[[str], str], print_schedd_log: str) -> Account:
    """Of any jobs of submit1 that write `job.log`, and return their id in `out.ID`."""
    log = in_job_folder("grep -sE '^0(0[^0]|[12].) ' job.log || true")
    events = [
        (code, f"{int(cluster)}.{int(number)}")
        for code, cluster, number in re.findall(r"(?m)^(\d{3}) \((\d+)\.(\d+)\.", log)
    ]
    clusters = {job.partition(".")[0] for _code, job in events}
    ended = {job for code, job in events if code == _ENDED}
    starts = Counter(job for code, job in events if code == _EXECUTING)
    returned = set(in_job_folder("find . -name 'out.*' -exec cat {} +").split())
    schedd_log = shell("submit1", print_schedd_log)
    shadows = {
        pid: job
        for job, pid in _SHADOW_START.findall(schedd_log)
        if job.partition(".")[0] in clusters
    }
    harm = [f"job {job}: {_HARMFUL[code]}" for code, job in events if code in _HARMFUL]
    harm += [f"job {job}: ran {count} times" for job, count in starts.items() if count > 1]
    harm += [f"job {job}: its file is not back" for job in sorted(ended - returned)]
    harm += [
        f"job {shadows[pid]}: its shadow {end}"
        for pid, end in _SHADOW_END.findall(schedd_log)
        if pid in shadows and end not in _JOB_EXITED
    ]
    return Account(len(ended), harm)


def _as_user(script: str, stdin: str = "") -> str:
    return shell("submit1", f"cd /home/{USER}; {script}", user=USER, stdin=stdin)
