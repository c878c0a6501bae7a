"""The faults that the watchers must name afterwards: the table's, and those from the field."""

# ruff: noqa: S101
from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    past,
    times,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import past_data

from . import cures, jobs
from .fault_table import FAULTS, ONLY_OURS, ONLY_STOCK, Fault
from .faults import configured, crowd, dropping, hung, meanwhile, stopped
from .podman import container, podman, shell, wait_for
from .pool import reboot
from .streams import stalled_stream
from .watchers import WITHIN, moment

Incident = dict[str, Any]


@contextlib.contextmanager
def _busy_collector() -> Iterator[None]:
    with hung("cm", "condor_collecto"):
        crowd("worker2")
        yield


@contextlib.contextmanager
def _five_ports() -> Iterator[None]:
    with configured("submit1", cures.FIVE_PORTS):
        jobs.submit(cures.DOOMED_SLEEPER, 10)
        failures = "grep -l 'errno = 99' /var/log/condor/S*Log"
        wait_for("errno 99", lambda: shell("submit1", failures, check=False))
        yield
    cures.clear_strangled()


@contextlib.contextmanager
def _stalled_stream() -> Iterator[None]:
    with stalled_stream():
        yield


FROM_THE_FIELD = {
    "ad_file_deleted": ONLY_STOCK["ad_file_deleted"],
    "busy_collector": Fault(_busy_collector, "cm", "endpoint_busy", ""),
    "five_ports": Fault(_five_ports, "submit1", "ports_exhausted", ""),
    "dead_claims": Fault(
        lambda: cures.dead_claims(has_a_job_waiting=False), "worker2", "path_broken", ""
    ),
    "stalled_stream": Fault(_stalled_stream, "worker1", "receiver_stalled", ""),
}


def _rejecting(node: str, how: str) -> Fault:
    packets = 'iif != "lo" tcp dport 9618'
    return Fault(lambda: dropping(node, packets, f"reject with {how}"), node, "path_broken", "")


def _killed(node: str, process: str) -> Fault:
    kill = f"pkill -KILL -x {process}"
    return Fault(lambda: meanwhile(node, kill, ":"), node, "daemon_crashing", "")


@contextlib.contextmanager
def _power_cut() -> Iterator[None]:
    podman("kill", container("worker1"))
    yield
    reboot("worker1")


# These are caused while short jobs run.
UNDER_JOBS = {
    "worker_resets": _rejecting("worker1", "tcp reset"),
    "worker_rejects": _rejecting("worker1", "icmpx admin-prohibited"),
    "submit_node_resets": _rejecting("submit1", "tcp reset"),
    "manager_resets": _rejecting("cm", "tcp reset"),
    "schedd_killed": _killed("submit1", "condor_schedd"),
    "startd_killed": _killed("worker1", "condor_startd"),
    "collector_stopped": Fault(
        lambda: stopped("cm", "condor_collecto"), "cm", "daemon_stopped", ""
    ),
    "power_cut": Fault(_power_cut, "worker1", "path_broken", ""),
}
TABLE = UNDER_JOBS | FROM_THE_FIELD | FAULTS | ONLY_OURS
# Where an incident rightly says something else than health.yml does: its host, and its ids.
OTHERWISE: dict[str, tuple[str, set[str]]] = {
    # The table's come from SSH. A worker that nobody calls just then is only seen not to get out.
    "worker_gone": ("worker1", {"host_unreachable", "path_broken"}),
    "unlisted_worker_gone": ("worker2", {"host_unreachable", "path_broken"}),
    # It is where the second one runs.
    "two_negotiators": ("submit1", {"negotiator_rivalled"}),
}


def incidents_in(recording: dict[str, Any]) -> list[Incident]:
    chronicle = past.Chronicle(times.Period(0, 2**32), recording["histories"])
    return list(map(past_data.incident_data, chronicle.incidents))


def naming(name: str, recording: dict[str, Any]) -> Incident:
    """The one incident, which names the fault, with its host and its start."""
    fault, (first, last) = TABLE[name], recording["began"]
    host, ids = OTHERWISE.get(name, (fault.host, {fault.finding}))
    incidents = incidents_in(recording)
    told = [
        (i["id"], i["hosts"], round(moment(i["start"]) - last), i["summary"]) for i in incidents
    ]
    named = [each for each in incidents if each["id"] in ids and host in each["hosts"]]
    assert named, told
    assert first - WITHIN <= moment(named[0]["start"]) <= last + WITHIN, told
    assert len(incidents) == 1, told
    return named[0]
