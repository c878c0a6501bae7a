"""A second schedd on submit1, and jobs that span both workers."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager

from .jobs import SLEEPER, as_user
from .podman import wait_for

SECOND = "second@submit1.pool.test"
FOLDER = "/var/lib/condor/spool2"
SECOND_SCHEDD = f"""\
SCHEDD2 = $(SCHEDD)
SCHEDD2_ARGS = -local-name SCHEDD2
DAEMON_LIST = $(DAEMON_LIST), SCHEDD2
DC_DAEMON_LIST = + SCHEDD2
SCHEDD2.SCHEDD_NAME = second
SCHEDD2.SPOOL = {FOLDER}
SCHEDD2.SCHEDD_LOG = $(LOG)/Second.log
SCHEDD2.SCHEDD_ADDRESS_FILE = {FOLDER}/.schedd_address
SCHEDD2.SCHEDD_SUPER_ADDRESS_FILE = {FOLDER}/.schedd_address.super
SCHEDD2.SCHEDD_DAEMON_AD_FILE = {FOLDER}/.schedd_classad
SCHEDD2.JOB_QUEUE_LOG = {FOLDER}/job_queue.log
SCHEDD2.HISTORY = {FOLDER}/history
"""
DEDICATED = """\
DedicatedScheduler = "DedicatedScheduler@submit1.pool.test"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
"""
SMALL = "should_transfer_files = yes\nrequest_memory = 16\nrequest_disk = 1024\nlog = long.log\n"
ON_WORKER1, ON_WORKER2 = (f'requirements = Machine == "worker{n}.pool.test"\n' for n in (1, 2))
# Submitted, executing, its size, a node executing, and files on their way.
STILL_RUNNING = {"000", "001", "006", "014", "040"}
ONE_NODE = f"{ON_WORKER2}queue\n"
TWO_NODES = f"universe = parallel\nmachine_count = 1\n{ON_WORKER1}queue\n{ON_WORKER2}queue\n"


def long_job(nodes: str, schedd: str = "submit1.pool.test") -> AbstractContextManager[None]:
    return submitted(f"{SLEEPER}{SMALL}{nodes}", schedd)


@contextlib.contextmanager
def submitted(description: str, schedd: str) -> Iterator[None]:
    """These jobs run for the length of a block."""
    wait_for("that schedd", lambda: schedd in as_user("condor_status -schedd -af Name"))
    as_user(f"rm -f long.log; condor_submit -name {schedd}", description)
    try:
        wait_for("the long job to start", lambda: "001" in events())
        yield
    finally:
        as_user(f"condor_rm -name {schedd} -all")


def events() -> set[str]:
    """The codes of those that the long job's log has."""
    return set(as_user("grep -oE '^0[0-9]{2} ' long.log").split())
