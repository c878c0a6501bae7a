"""A pool whose jobs need a service, and the ways in which a worker can eat them."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from . import jobs, pool
from .faults import meanwhile
from .podman import shell, wait_for, write

SLOTS = 4
WORKERS = ("worker1", "worker2", "worker3", "worker4")
SERVICE = f"{pool.GATE.ipv4}:8000"
NEEDS = [{"service": f"http://{SERVICE}/", "jobs": "TARGET.WantsService =?= True"}]
# An empty value does not bring a default back, so each is written out.
DEFAULT_TIMERS = """\
NEGOTIATOR_INTERVAL = 60
NEGOTIATOR_MIN_INTERVAL = 5
NEGOTIATOR_CYCLE_DELAY = 20
SCHEDD_INTERVAL = 300
SCHEDD_MIN_INTERVAL = 5
UPDATE_INTERVAL = 300
MASTER_UPDATE_INTERVAL = 300
NEGOTIATOR_UPDATE_INTERVAL = 300
SHADOW_WORKLIFE = 3600
CLAIM_WORKLIFE = 1200
"""
NEEDY = f"""\
executable = /bin/sh
transfer_executable = false
seconds = $RANDOM_INTEGER(20, 30)
arguments = "-c 'nc -z -w 2 {SERVICE.replace(":", " ")} && sleep $(seconds)'"
My.WantsService = True
"""
BROKEN = "executable = /bin/false\ntransfer_executable = false\n"
_SERVE = "systemd-run -q --collect --unit=web python3 -m http.server -d /srv 8000"
_START_LOG = "/var/log/condor/StartLog"


def up(policy: str = "", by_worker: Mapping[str, str] | None = None) -> None:
    """Four workers of four slots, at HTCondor's own timers."""

    def add_its_own(node: pool.Node) -> None:
        write(node.name, "/etc/condor/config.d/20-own.config", (by_worker or {}).get(node.name, ""))

    settings = {"all": DEFAULT_TIMERS, "worker": f"NUM_CPUS = {SLOTS}\n{policy}"}
    pool.up(2 + len(WORKERS), pool.Layout(settings=settings, before_condor=add_its_own))
    with pool.INVENTORY.open("a") as inventory:  # A slow login must not pass for a dead worker.
        inventory.write("ansible_timeout=60\n")
    serve()


def serve() -> None:
    shell(pool.GATE.name, _SERVE)
    wait_for("the service", lambda: pool.can_connect("cm", pool.GATE.ipv4, 8000))


def service_down() -> AbstractContextManager[None]:
    return meanwhile(pool.GATE.name, "systemctl stop web", _SERVE)


def rejecting(worker: str, *matches: str) -> AbstractContextManager[None]:
    """Its new calls that match are reset."""
    rule = "; ".join(f"{each} tcp flags == syn reject with tcp reset" for each in matches)
    table = f"table inet hole {{ chain out {{ type filter hook output priority 0; {rule}; }}; }}"
    return meanwhile(worker, f"nft '{table}'", "nft delete table inet hole")


def without_the_service(worker: str) -> AbstractContextManager[None]:
    return rejecting(worker, "tcp dport 8000")


def without_the_submit_node(worker: str) -> AbstractContextManager[None]:
    submit = pool.NODES["submit1"]
    return rejecting(worker, f"ip daddr {submit.ipv4}", f"ip6 daddr {submit.ipv6}")


def starters_dying(worker: str, script: str = "exit 1") -> AbstractContextManager[None]:
    """As after a bad update of a package."""
    starter = "/usr/sbin/condor_starter"
    write(worker, f"{starter}.bad", f"#!/bin/sh\n{script}\n", "755")
    fault = f"ln {starter} {starter}.good; mv {starter}.bad {starter}"
    return meanwhile(worker, fault, f"mv {starter}.good {starter}")


def count_starts(worker: str) -> Callable[[], int]:
    """Of the jobs that the worker starts from now on."""

    def in_all() -> int:
        return int(shell(worker, f"cat {_START_LOG}* | grep -c 'Idle -> Busy' || true"))

    before = in_all()
    return lambda: in_all() - before


def fill_the_queue(count: int = 600) -> None:
    jobs.submit(NEEDY, count)
    counts = list(map(count_starts, WORKERS))
    wait_for("each worker to run jobs", lambda: all(each() for each in counts), 240)


def closed_to(worker: str) -> str:
    """As the collector has it."""
    mine = f'Machine == "{worker}.pool.test" && DynamicSlot =!= true'
    said = shell("cm", f"condor_status -constraint '{mine}' -af PoolnetClosedTo").splitlines()
    return "".join(set(said) - {"undefined"})


def seconds_until(what: str, ready: Callable[[], object], most: float = 180) -> float:
    began = time.monotonic()
    wait_for(what, ready, most)
    return time.monotonic() - began
