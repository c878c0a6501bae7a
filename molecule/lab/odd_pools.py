"""Pools that run jobs, and on which health must raise no warning."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from . import jobs, short_jobs
from .faults import configured, meanwhile, restarted
from .layouts import child_collector, had_standby, second_htcondor
from .nodes import serving
from .playbooks import play
from .podman import shell, wait_for

_MISTYPED = "condor_rm 99999; condor_q -name nobody; condor_off; condor_status -pool cn.pool.test"
_STRANGER = r"""
import socket, sys, time
with socket.socket(socket.AF_UNIX) as own:
    own.bind("\0" + sys.argv[1][1:] + "/myservice"); own.listen(); time.sleep(120)
"""


@contextlib.contextmanager
def _busy() -> Iterator[None]:
    short_jobs.start()
    jobs.start_sleepers(4)
    yield
    if harm := short_jobs.account().harm:
        raise AssertionError(harm)
    short_jobs.stop()
    jobs.remove_all()


@contextlib.contextmanager
def _just_started() -> Iterator[None]:
    for node in ("worker1", "worker2", "submit1", "cm"):
        shell(node, "systemctl restart condor")
    yield


@contextlib.contextmanager
def _draining() -> Iterator[None]:
    jobs.start_sleepers(2, "worker2.pool.test")
    drain = "condor_drain {} worker2.pool.test"
    with (
        configured("worker2", "MaxJobRetirementTime = 3600"),
        meanwhile("cm", drain.format("-graceful"), drain.format("-cancel")),
    ):
        yield
    jobs.remove_all()


@contextlib.contextmanager
def _careless_users() -> Iterator[None]:
    jobs.as_user(f"set +e; {_MISTYPED}; true")
    arguments = "arguments = appears hung! Killing it hard\n"
    folder = jobs.submit("executable = /bin/echo\ntransfer_executable = false\n" + arguments, 1)
    jobs.as_user(f"condor_wait -wait 60 {folder}/job.log")
    cookie = r"$(ss -xl | grep -o '@[0-9a-f]\{64\}' | head -1)"
    listen = (
        f"systemd-run -q --collect --unit=stranger --uid=submitter python3 /tmp/own.py {cookie}"
    )
    shell("worker1", "cat > /tmp/own.py", stdin=_STRANGER)
    with meanwhile("worker1", listen, "systemctl stop stranger"):
        yield


@contextlib.contextmanager
def _behind_ccb() -> Iterator[None]:
    """On a pool that we have taken over, site.yml then chooses stock there."""

    def converge() -> None:
        if serving("cm").kind == "python":
            # On 25, condor_who cannot ask the master of a CCB client.
            listed = "condor_status -af Machine"
            wait_for("worker1 to report", lambda: "worker1" in shell("cm", listed))
            play("site.yml", "--limit=worker1", "--tags=shared_port")

    with restarted("worker1", "CCB_ADDRESS = $(COLLECTOR_HOST)"):
        converge()
        yield
    converge()


# Each with a finding, for information, that it must have.
ODD_POOLS: dict[str, tuple[Callable[[], contextlib.AbstractContextManager[None]], str]] = {
    "busy": (_busy, ""),
    "draining": (_draining, ""),
    "careless_users": (_careless_users, ""),
    "no_job_fits": (lambda: configured("worker2", "START = False"), ""),
    "second_htcondor": (lambda: second_htcondor("worker1"), ""),
    "restart_pending": (
        lambda: configured("submit1", "SCHEDD_MAX_FILE_DESCRIPTORS = 2000000"),
        "restart_pending",
    ),
    "startd_on_its_own_port": (
        lambda: restarted("worker1", "STARTD.USE_SHARED_PORT = False"),
        "shared_port_bypassed",
    ),
    "ccb": (_behind_ccb, ""),
    "child_collector": (child_collector, ""),
    "had_standby": (had_standby, ""),
    "just_started": (_just_started, ""),
}
