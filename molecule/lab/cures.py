"""The field faults as provocations, and the loop from health.yml to site.yml that cures them."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import yaml

from . import jobs
from .faults import configured, dropping
from .health import PAGE, fleet
from .playbooks import Run, play
from .podman import shell, wait_for

FIXES = PAGE.with_name("pool-fixes.yml")
FIVE_PORTS = "LOWPORT = 9600\nHIGHPORT = 9604"
# A port serves one job on each worker. Each job that hangs can leave a starter in a slot, twice
# on a slow machine, and ten slots must stay free.
STRANGLED = 20
# A starter whose shadow was killed waits for it, and by default holds its slot for ten minutes.
DOOMED_SLEEPER = f"{jobs.SLEEPER}job_max_vacate_time = 2\n"
_TIME_TO_START = 15  # twice what they take on the sound pool
_DEDICATED = """\
DedicatedScheduler = "DedicatedScheduler@submit1.pool.test"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler"""
_PARALLEL = """\
universe = parallel
machine_count = {}
executable = /bin/true
transfer_executable = false
"""
_TIMED_QUERY = (
    "start=$(date +%s.%N); timeout {} condor_q > /dev/null 2>&1 || true; echo $start $(date +%s.%N)"
)


def prescribed(*options: str, **variables: Any) -> dict[str, dict[str, Any]]:  # noqa: ANN401
    """What health.yml writes to a new pool-fixes.yml, by host."""
    FIXES.unlink(missing_ok=True)
    fleet(*options, **variables)
    return dict(yaml.safe_load(FIXES.read_text())["all"]["hosts"])


def cure(*options: str, **variables: Any) -> Run:  # noqa: ANN401
    return play("site.yml", "-i", str(FIXES), *options, **variables)


@contextlib.contextmanager
def dead_claims(*, has_a_job_waiting: bool = True) -> Iterator[None]:
    """worker2 vanishes with eight idle claims for parallel jobs, while another such job waits."""
    # The schedd must not give them back before that job is in, or it holds up condor_submit.
    unused = f"UNUSED_CLAIM_TIMEOUT = {15 if has_a_job_waiting else 5}"
    with configured("worker2", _DEDICATED), configured("submit1", unused):
        jobs.submit(_PARALLEL.format(8), 1)
        wait_for("the job to end", lambda: not jobs.as_user("condor_q -af JobStatus"))
        with dropping("worker2", 'iif != "lo" tcp dport 9618'):
            if has_a_job_waiting:
                jobs.submit(_PARALLEL.format(50), 1)
            yield
        wait_for("condor_q to answer", lambda: max(queue_waits(1)) < 1)
        jobs.remove_all()


def strangle() -> int:
    """Submit long jobs under FIVE_PORTS, and return how many have started once ports fail."""
    folder = jobs.submit(DOOMED_SLEEPER, STRANGLED)
    failures = "grep -l 'errno = 99' /var/log/condor/S*Log"
    wait_for("errno 99", lambda: shell("submit1", failures, check=False))
    time.sleep(_TIME_TO_START)
    return jobs.as_user(f"cat {folder}/job.log").count("Job executing")


def clear_strangled() -> None:
    """A shadow that began under the range can stay stuck, and keep its job in the queue."""
    jobs.as_user("condor_rm -all")
    shell("submit1", "pkill -KILL -x condor_shadow || true")
    jobs.remove_all()


def queue_waits(seconds: int, patience: int = 15) -> list[float]:
    """How long each condor_q takes, of as many as start in that time, or until one gives up."""
    waits: list[float] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end and max(waits, default=0) < patience:
        started, ended = map(float, jobs.as_user(_TIMED_QUERY.format(patience)).split())
        waits.append(ended - started)
    return waits


def collectors(node: str = "cm") -> set[str]:
    """The endpoints of the collectors that run there."""
    return set(
        shell(node, "ps -o args= -C condor_collecto | grep -oP 'sock \\K\\w+' || true").split()
    )


def reports_to(node: str) -> str:
    return shell(node, "condor_config_val -subsystem STARTD COLLECTOR_HOST")
