"""What goes wrong with jobs every day, through the fault or the wish of their owners."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from .podman import shell, wait_for

USERS = ("careless", "hasty")


class Mishap(NamedTuple):
    script: str  # the job
    commands: str = ""  # in its description
    then: str = ""  # what its owner runs on the cluster, once it has started


_LONG = "exec sleep 300"
_RUNNING = "JobStatus == 2 && time() - JobCurrentStartDate > 2"
MISHAPS = {
    "misspelt-output": Mishap("true", "transfer_output_files = reslut"),
    "misspelt-input": Mishap("true", "transfer_input_files = inptu"),
    "missing-executable": Mishap("true", "executable = /no/such/program"),
    "unwritable-output": Mishap("touch out", 'transfer_output_remaps = "out=/no/out"'),
    "bad-url": Mishap("true", "transfer_input_files = file:///no/such/file"),
    "crash": Mishap("kill -SEGV 0"),
    "retries": Mishap("exit 1", "max_retries = 2"),
    "hold-on-exit": Mishap("exit 1", "on_exit_hold = ExitCode != 0"),
    "periodic-hold": Mishap(_LONG, f"periodic_hold = {_RUNNING}"),
    "periodic-remove": Mishap(_LONG, f"periodic_remove = {_RUNNING}"),
    "too-long": Mishap(_LONG, "allowed_execute_duration = 2"),
    "over-its-limit": Mishap(_LONG, "+Greedy = true"),
    "evicted-by-policy": Mishap(_LONG, "+Unwelcome = true\nperiodic_remove = NumShadowStarts > 2"),
    "removed": Mishap(_LONG, then="condor_rm"),
    "held": Mishap(_LONG, then="condor_hold"),
    "vacated": Mishap(_LONG, then="condor_vacate_job"),
    "vacated-fast": Mishap(_LONG, then="condor_vacate_job -fast"),
}
# As a site holds jobs for their memory or disk, which a container cannot measure.
POLICY = """\
GREEDY = TARGET.Greedy =?= true
use POLICY : WANT_HOLD_IF(GREEDY, 102, memory usage exceeded request_memory)
PREEMPT = $(PREEMPT) || TARGET.Unwelcome =?= true
# The holds have to fall into the few seconds for which a run observes the host.
POLLING_INTERVAL = 1
"""
_DESCRIPTION = """\
executable = /bin/sh
transfer_executable = false
arguments = "-c '{script}'"
should_transfer_files = yes
request_memory = 16
request_disk = 1024
# By default a starter whose shadow is gone holds its slot for ten minutes.
job_max_vacate_time = 1
requirements = Machine == "{worker}.pool.test"
batch_name = {name}
hold = true
{commands}
queue {count}
"""


def add_users() -> None:
    for user in USERS:
        shell("submit1", f"id {user} > /dev/null 2>&1 || useradd --create-home {user}")


def submit(name: str, user: str, worker: str, count: int) -> str:
    """On hold. Return the cluster."""
    mishap = MISHAPS[name]
    description = _DESCRIPTION.format(
        script=mishap.script, commands=mishap.commands, name=name, worker=worker, count=count
    )
    return as_user(user, "condor_submit -disable -terse", description).partition(".")[0]


def as_user(user: str, script: str, stdin: str = "") -> str:
    return shell("submit1", f"cd; {script}", user=user, stdin=stdin)


@contextlib.contextmanager
def happening(
    names: Iterable[str], users: Sequence[str], count: int, once: Callable[[], object]
) -> Iterator[None]:
    """Each is a cluster of that many jobs on worker1, released as soon as `once` is true."""
    over = threading.Event()

    clusters = [
        (name, user, submit(name, user, "worker1", count))
        for name, user in zip(names, itertools.cycle(users))
    ]

    def have_mishaps() -> None:
        while not (once() or over.wait(0.2)):
            pass
        for user in users:
            as_user(user, "condor_release -all; condor_reschedule")
        pending = {name: (user, cluster) for name, user, cluster in clusters if MISHAPS[name].then}
        while pending and not over.wait(1):
            for name, (user, cluster) in list(pending.items()):
                if as_user(user, f"condor_q {cluster} -af JobStatus").split() == ["2"] * count:
                    as_user(user, f"sleep 1; {MISHAPS[name].then} {cluster}")
                    del pending[name]

    with ThreadPoolExecutor(1) as thread:
        owners = thread.submit(have_mishaps)
        try:
            yield
        finally:
            over.set()
            owners.result()
            for user in users:
                remove_jobs_of(user)


def remove_jobs_of(user: str) -> None:
    """The shadow of a job that was evicted as it started may wait for a whole lease."""
    as_user(user, f"condor_rm {user} && sleep 3 && condor_rm -forcex {user} || true")
    wait_for(f"the jobs of {user} to go", lambda: not as_user(user, "condor_q -af JobStatus"))
