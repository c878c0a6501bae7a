"""The faults that the watchers must name afterwards, and that the campaign cannot cause."""

# ruff: noqa: S101
from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.history import (
    past,
    records,
    times,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.render import past_data

from . import cures, jobs
from .fault_table import FAULTS, ONLY_OURS, ONLY_STOCK, Fault
from .faults import configured, crowd, hung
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
    "stalled_stream": Fault(_stalled_stream, "worker1", "receiver_stalled", ""),
}


@contextlib.contextmanager
def _power_cut() -> Iterator[None]:
    podman("kill", container("worker1"))
    yield
    reboot("worker1")


UNDER_JOBS = {"power_cut": Fault(_power_cut, "worker1", "host_rebooted", "")}
_IN_THE_CAMPAIGN = {
    *("firewall_on_a_worker", "firewall_on_the_submit_node", "large_packets_lost"),
    *("startd_stopped", "worker_gone", "unlisted_worker_gone"),
}
TABLE = {
    name: fault
    for name, fault in (UNDER_JOBS | FROM_THE_FIELD | FAULTS | ONLY_OURS).items()
    if name not in _IN_THE_CAMPAIGN
}
# Where an incident rightly says something else than health.yml does: its host, and its ids.
OTHERWISE: dict[str, tuple[str, set[str]]] = {
    # These are stopped in good order, and are back within ten minutes.
    "master_not_running": ("worker1", {"planned_stop"}),
    "startd_turned_off": ("worker1", {"planned_stop"}),
    "dead_collector": ("cm", {"planned_stop"}),
    "child_collector_off": ("cm", {"planned_stop"}),
    "had_off_on_both": ("cm", {"planned_stop"}),
    "no_negotiator": ("cm", {"planned_stop"}),
    "worker_without_a_startd": ("worker1", {"planned_stop", "not_in_pool"}),
    # It is where the second one runs.
    "two_negotiators": ("submit1", {"negotiator_rivalled"}),
}


def incidents_in(recording: dict[str, Any]) -> list[Incident]:
    histories = {
        host: each | {"node": records.read_node(each["node"])}
        for host, each in recording["histories"].items()
    }
    chronicle = past.Chronicle(times.Period(0, recording["mended"] + 60), histories)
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
    # A watcher notes every half minute that it still runs.
    assert (
        first - (30 if name == "power_cut" else WITHIN)
        <= moment(named[0]["start"])
        <= last + WITHIN
    ), told
    # Many faults take a restart to cause, and one to mend.
    assert [e for e in incidents if e["id"] != "planned_stop" and e is not named[0]] == [], told
    return named[0]
