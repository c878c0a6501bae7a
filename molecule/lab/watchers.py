"""The lab's watchers, and what they say of a fault once it is over."""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any

from . import jobs
from .faults import unplugged
from .health import clear_logs
from .podman import LabError, shell, wait_for
from .pool import POOL

UNIT = "poolnet-watch"
WITHIN = 15  # seconds of a fault's true start
_READ = """
import json, sys, time
sys.path.insert(0, "/usr/local/bin/poolnet-health")
from poolnet._pool_health.history import local, times
print(json.dumps(local.read_history(times.Period(float(sys.argv[1]), time.time()))))
"""


def command(node: str, arguments: str) -> tuple[int, str]:
    """The exit status and the output of poolnet-health."""
    output, _newline, status = shell(
        node, f"set +e; poolnet-health {arguments} 2>&1; echo $?"
    ).rpartition("\n")
    return int(status), output


def asked(node: str, arguments: str) -> dict[str, Any]:
    return dict(json.loads(command(node, f"{arguments} --json")[1]))


def histories(since: float) -> dict[str, Any]:
    return {n.name: json.loads(shell(n.name, f"python3 - {since}", stdin=_READ)) for n in POOL}


def moment(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def usage(node: str) -> tuple[float, float]:
    """The watcher's CPU seconds, with those of all that it has started, and its MB.

    The gate's process shares most of its memory, so only what is its own is added.
    """
    pid = shell(node, f"systemctl show {UNIT} -p MainPID --value")
    ticks, kilobytes = 0, int(shell(node, f"grep VmRSS /proc/{pid}/status").split()[1])
    is_gated = "--gate" in shell(node, f"cat /proc/{pid}/cmdline")
    for each in [pid, *([shell(node, f"pgrep -o -P {pid}")] if is_gated else [])]:
        ticks += sum(map(int, shell(node, f"cat /proc/{each}/stat").split()[13:17]))
        if each != pid:
            own = shell(node, f"grep ^Private_ /proc/{each}/smaps_rollup").split()[1::3]
            kilobytes += sum(map(int, own))
    return ticks / 100, kilobytes / 1024


def start_afresh() -> None:
    """So that no incident is another test's."""
    clear_logs()
    wipe = f"systemctl stop {UNIT}; rm -f /var/lib/{UNIT}/* /run/{UNIT}/ad; systemctl start {UNIT}"
    for node in POOL:
        shell(node.name, wipe)
    for node in POOL:
        wait_for("a first diagnosis", lambda n=node.name: shell(n, f"ls /run/{UNIT}"))  # type: ignore[misc]


def wait_until_over(since: float, seconds: int = 45) -> dict[str, Any]:
    """The histories, once nothing lasts or after that long."""
    deadline = time.monotonic() + seconds
    while True:
        found = histories(since)
        is_over = all(each["end"] for its in found.values() for each in its["episodes"])
        if is_over or time.monotonic() > deadline:
            return found
        time.sleep(4)


def cut_off_under_jobs(seconds: int = 45) -> dict[str, str]:
    """worker2 is unplugged for a while. Returns a job for each thing that this does to jobs."""
    on_worker = 'requirements = Machine == "worker2.pool.test"\n'
    descriptions = {
        # By default the lease is 40 minutes, and the old starter then holds its slot for ten.
        "reran": f"{jobs.SLEEPER}job_lease_duration = 20\njob_max_vacate_time = 2\n",
        "disconnected": jobs.SLEEPER,
        "unharmed": jobs.SLEEPER,
        "delayed": jobs.SLEEPER.replace("3600", "30"),
    }
    ids = {}
    for effect, description in descriptions.items():
        folder = jobs.submit(description + on_worker, 1)
        ids[effect] = jobs.as_user(f"condor_q -af:j Iwd | grep {folder}").split()[0]
    wait_for("them to run", lambda: starts() == len(ids))
    time.sleep(12)  # A starter that is cut off in its first update does not notice its job end.
    ports = [_port_of(ids[effect]) for effect in ("reran", "disconnected")]
    with unplugged("worker2"):
        time.sleep(3)
        for port in ports:  # as their keepalives would, after six minutes
            shell("submit1", f"ss --kill sport = {port}")
        time.sleep(seconds - 3)
    logs = "cat jobs-*/job.log"
    for event in ("Job reconnected", "Job reconnection failed", "Job terminated"):
        wait_for(event, lambda e=event: e in jobs.as_user(logs), 180)  # type: ignore[misc]
    wait_for("a second run", lambda: starts() > len(ids))
    return ids


def remove_jobs() -> None:
    """On HTCondor 23 a job that has reconnected stays until its program ends."""
    jobs.as_user("condor_rm -all || true")
    shell("worker2", "pkill -x sleep || true")
    jobs.remove_all()


def starts() -> int:
    """By the job logs. The schedd's NumJobStarts lags."""
    return jobs.as_user("cat jobs-*/job.log").count("Job executing")


def _port_of(job: str) -> str:
    """From which its shadow talks to the starter."""
    script = f"""
        pid=$(pgrep -f '^condor_shadow {job} ')
        ss -Htnp dport = 9618 | grep pid=$pid, | awk '{{ sub(/.*:/, "", $4); print $4 }}' | head -1
    """
    return shell("submit1", script, check=False)


@contextlib.contextmanager
def _trying_a_job(seconds: float) -> Iterator[None]:
    with ThreadPoolExecutor() as threads:
        threads.submit(jobs.runs_on, "worker1.pool.test", round(seconds))
        yield


def cause_and_mend(
    cause: Callable[[], contextlib.AbstractContextManager[None]], seconds: float
) -> dict[str, Any]:
    """Nothing looks at the pool meanwhile, and one job tries to run.

    A fault may take several steps to set up, and `began` has the times of the first and the last.
    """
    start_afresh()
    began = [time.time()]
    with cause():
        began.append(time.time())
        with _trying_a_job(seconds - 3):
            time.sleep(max(0, began[1] + seconds - time.time()))
        mended = time.time()
    time.sleep(8)
    histories = wait_until_over(int(began[0]))  # A log has whole seconds.
    return {"began": began, "mended": mended, "histories": histories}


def wait_for_exit(node: str, arguments: str, status: int, seconds: float = 120) -> str:
    """Until poolnet-health exits with this status. Returns what it printed, on one line."""
    deadline = time.monotonic() + seconds
    while (said := command(node, arguments))[0] != status:
        if time.monotonic() > deadline:
            raise LabError(f"`poolnet-health {arguments}` on {node} exits {said[0]}:\n{said[1]}")
        time.sleep(3)
    return " ".join(said[1].split())
