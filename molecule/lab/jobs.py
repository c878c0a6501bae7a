"""Jobs for the lab's pool, submitted and watched as an ordinary user."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Iterator

from .podman import LabError, shell, wait_for

_COMMON = """\
should_transfer_files = yes
request_memory = 16
request_disk = 1024
log = job.log
"""
SLEEPER = "executable = /bin/sleep\ntransfer_executable = false\narguments = 3600\n"
_COPIER = """\
executable = /bin/cp
transfer_executable = false
arguments = input copy.$(Process)
transfer_input_files = input
transfer_output_files = copy.$(Process)
"""
MEGABYTES = 5


def as_user(script: str, stdin: str = "") -> str:
    """Root's tools reach the schedd on a private port, and would not test the shared one."""
    return shell("submit1", f"cd /home/submitter; {script}", user="submitter", stdin=stdin)


def submit(description: str, count: int, prepare: str = "true") -> str:
    folder = f"jobs-{secrets.token_hex(4)}"
    script = f"mkdir {folder}; cd {folder}; {prepare}; condor_submit"
    as_user(script, f"{_COMMON}{description}queue {count}\n")
    return folder


def _on(machine: str) -> str:
    return f'requirements = Machine == "{machine}"\n' if machine else ""


def running() -> int:
    return as_user("condor_q -af JobStatus").split().count("2")


def start_sleepers(count: int, machine: str = "") -> str:
    """Start jobs that run for an hour, and return their folder."""
    folder = submit(SLEEPER + _on(machine), count)

    def all_executing() -> bool:
        return as_user(f"cat {folder}/job.log").count("Job executing") >= count

    wait_for(f"{count} jobs to start", all_executing)
    return folder


def disturbances() -> list[str]:
    """Each event in which a job was cut off from its submit node, evicted, held or failed."""
    events = "004|007|012|022|024"
    return as_user(f"cat jobs-*/job.log 2> /dev/null | grep -E '^({events}) ' || true").splitlines()


@contextlib.contextmanager
def sleeping(count: int, machine: str = "") -> Iterator[None]:
    """Long jobs for the length of a block, which must not disturb them."""
    folder = start_sleepers(count, machine)
    cluster = as_user(f"head -1 {folder}/job.log").split("(")[1].partition(".")[0].lstrip("0")
    try:
        yield
        if disturbed := disturbances():
            raise LabError(f"long jobs were disturbed: {disturbed}")
    finally:
        as_user(f"condor_rm {cluster}")
        wait_for("the jobs to go", lambda: not as_user(f"condor_q {cluster} -af JobStatus"))
        as_user(f"rm -r {folder}")


def leave_an_idle_claim(machine: str) -> None:
    """As a claim is between two jobs, but for minutes."""
    quick = "executable = /bin/true\ntransfer_executable = false\nkeep_claim_idle = 300\n"
    folder = submit(quick + _on(machine), 1)
    as_user(f"condor_wait -wait 60 {folder}/job.log && rm -r {folder}")


def remove_all() -> None:
    as_user("condor_rm -all || true")
    wait_for("the queue to empty", lambda: not as_user("condor_q -af JobStatus"))
    as_user("rm -rf jobs-*")


def runs_on(machine: str, seconds: int) -> bool:
    """Whether a job takes a file there and back in that time. It is not left in the queue."""
    folder = f"trial-{secrets.token_hex(4)}"  # not among those that must go undisturbed
    run = "until condor_submit -terse job > id; do sleep 1; done; condor_wait job.log"
    script = (
        f"mkdir {folder}; cd {folder}; head -c 64K /dev/urandom > input; set +e\n"
        f"cat > job; timeout {seconds} sh -c '{run}' > /dev/null\n"
        "cmp -s input copy.0 && echo intact || timeout 2 condor_rm $(cut -d. -f1 id) > /dev/null\n"
        "true"
    )
    return as_user(script, f"{_COMMON}{_COPIER}{_on(machine)}queue\n") == "intact"


def copy_files(count: int, machine: str = "") -> int:
    """Run jobs that each take a file in and send it back. Return how many copies are intact."""
    folder = submit(_COPIER + _on(machine), count, f"head -c {MEGABYTES}M /dev/urandom > input")
    compare = 'for copy in copy.*; do cmp -s input "$copy" && echo intact; done; rm copy.* input'
    return as_user(f"cd {folder}; condor_wait -wait 150 job.log; {compare}").count("intact")
