"""Reads the report's incidents, and finds the one fault or ordinary event that each is about."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..plan import Pool
from ..recording import Caused
from .event_log import JobId
from .truth import Truth

_EARLY, _LATE = 30, 60  # by which an incident may start before a fault, or after its last harm


@dataclass(eq=False)
class Incident:
    id: str
    hosts: set[str]
    peers: set[str]
    start: float
    end: float | None
    about: Caused | None = None


@dataclass
class Told:
    """An entry of the report. A fault that recurs is one entry with several times."""

    incidents: list[Incident]
    jobs: set[JobId]


def read_report(entries: Iterable[Mapping[str, Any]], truth: Truth) -> list[Told]:
    """Only warnings and worse count, for the product and against it."""
    windows = {each: _window(each, truth) for each in truth.caused if each.act.scope != "job"}
    told = []
    for entry in entries:
        if entry["severity"] == "info" or moment(entry["start"]) > truth.until:
            continue
        hosts, peers = (hosts_named(entry[key], truth.pool) for key in ("hosts", "peers"))
        incidents = [
            Incident(
                entry["id"], hosts, peers, moment(at["start"]), at["end"] and moment(at["end"])
            )
            for at in entry.get("times") or [entry]
        ]
        for each in incidents:
            each.about = _about(each, windows, truth)
        told.append(Told(incidents, _jobs(entry, truth)))
    return told


def is_in_place(incident: Incident, caused: Caused, truth: Truth) -> bool:
    act, hosts, named = caused.act, incident.hosts, incident.hosts | incident.peers
    if act.scope == "pair":
        return named == {*act.hosts, act.peer}
    if act.scope == "rack":
        hurt = {harm.run.worker for harm in truth.harms_by(caused)} - {""}
        return len(hosts) > 1 and hurt <= hosts <= {*act.hosts}
    if act.scope == "service":  # It is no member of the pool, so it may be named as a peer.
        return {*act.hosts} in (hosts, incident.peers)
    return hosts == {*act.hosts}


def hosts_named(names: Iterable[str], pool: Pool) -> set[str]:
    """A host may be told by its name or its address, with a port, or by its subnet."""
    found: set[str] = set()
    for name in names:
        bare = re.sub(r":\d+$", "", name)
        known = (h.name for h in pool.hosts if bare in (h.name, h.hostname, h.address, h.network))
        found.update(list(known) or [name])
    return found


def moment(text: str) -> float:
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def _window(caused: Caused, truth: Truth) -> tuple[float, float]:
    last = max([caused.ended, *(harm.until for harm in truth.harms if harm.causes == [caused])])
    return caused.began - _EARLY, last + _LATE


def _about(
    incident: Incident, windows: Mapping[Caused, tuple[float, float]], truth: Truth
) -> Caused | None:
    def remoteness(caused: Caused) -> tuple[bool, bool, bool, float]:
        return (
            incident.hosts.isdisjoint(caused.act.hosts),
            not caused.began - 10 <= incident.start <= caused.ended + 10,
            not is_in_place(incident, caused, truth),
            abs(incident.start - caused.began),
        )

    named = incident.hosts | incident.peers
    near = [
        caused
        for caused, (since, until) in windows.items()
        if since <= incident.start <= until and not named.isdisjoint(caused.act.hosts)
    ]
    return min(near, key=remoteness, default=None)


def _jobs(entry: Mapping[str, Any], truth: Truth) -> set[JobId]:
    jobs = {
        JobId(submit, cost["job"])
        for cost in entry["job_costs"]
        for submit in hosts_named([cost["submit"]], truth.pool)
    }
    # Both submit nodes use the same ids. A bare one is taken for the job that suffered.
    for number in set(entry["jobs"]) - {job.number for job in jobs}:
        both = [JobId(host.name, number) for host in truth.pool.having("submit")]
        jobs.add(max(both, key=lambda job: len(truth.harms_of.get(job, ()))))
    return jobs
