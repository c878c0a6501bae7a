"""What an incident cost the jobs, from the attempts that the submit nodes have on record."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from ..findings import EVERY_DAEMON, PACKETS
from .causes import ONE_UPDATE, stopped_by
from .incidents import Cost, Incident
from .records import EVICTED, FAILED, FINISHED, LOST, UNKNOWN_END, Attempt, Span

DELAYED, DISCONNECTED, RERAN = "delayed", "disconnected", "reran"
_WORST = (RERAN, DISCONNECTED, DELAYED)
_EARLY = 15  # by which a job may feel a fault before a watcher does
_LONGEST_RETRY = 120  # that TCP waits before it sends again
_MAX_WINDOWS = 200

Window = tuple[Span, "list[str] | None"]  # and the workers' names and addresses, or None for all


def windows_for(
    submit: str, incidents: Sequence[Incident], host_at: Mapping[str, str], now: float
) -> list[Window]:
    """What to look up on a submit node, the latest first."""
    names: dict[str, list[str]] = {}
    for name, host in host_at.items():
        names.setdefault(host, []).append(name)
    windows: list[Window] = []
    for each in filter(_can_cost_jobs, incidents):
        hosts = _workers_of(each, submit)
        workers = None if hosts is None else [n for h in hosts for n in (h, *names.get(h, ()))]
        windows += [((s - _EARLY, (e or now) + ONE_UPDATE), workers) for s, e in each.times]
    return sorted(windows, key=lambda each: -each[0][1])[:_MAX_WINDOWS]


def add_costs(
    incidents: Sequence[Incident],
    attempts: Mapping[str, Sequence[Attempt]],
    host_at: Mapping[str, str],
) -> None:
    """Each harm to an attempt is counted once, for the incident that began last before it."""
    for submit, its in attempts.items():
        on: dict[str, set[Attempt]] = {}
        for each in its:
            on.setdefault(worker_of(each, host_at), set()).update(_harms(each))
        for incident in filter(_can_cost_jobs, reversed(incidents)):
            workers = _workers_of(incident, submit)
            for worker in list(on) if workers is None else filter(on.__contains__, workers):
                for each, effect in list(_effects(incident, on[worker], is_its_own=bool(workers))):
                    on[worker].remove(each)
                    lost = (each.end or 0) - each.start if effect == RERAN and each.start else 0
                    cost = Cost(each.job, submit, worker, effect, round(lost), each.start)
                    incident.costs.append(cost)
    for incident in incidents:
        worst: dict[tuple[str, str, float], Cost] = {}
        for cost in sorted(
            incident.costs, key=lambda c: (-c.lost_seconds, _WORST.index(c.effect), c)
        ):
            worst.setdefault((cost.job, cost.submit, cost.attempt), cost)
        incident.costs = list(worst.values())


def _harms(attempt: Attempt) -> Iterator[Attempt]:
    """Each cut that it came back from, and how it ended, as if each were an attempt."""
    alone = attempt._replace(earlier_cuts=(), reconnected=None)
    for cut_off, _back in attempt.survived_cuts:
        yield alone._replace(cut_off=cut_off, end=None, outcome="")
    yield alone._replace(cut_off=None) if attempt.reconnected else alone


def worker_of(attempt: Attempt, host_at: Mapping[str, str]) -> str:
    names = (attempt.machine, attempt.address)
    return next((host_at[n] for n in names if n in host_at), attempt.machine or attempt.address)


def _can_cost_jobs(incident: Incident) -> bool:
    return bool(stopped_by(incident.cause)) or incident.cause.id in {"jobs_stranded", "jobs_lost"}


def _workers_of(incident: Incident, submit: str) -> list[str] | None:
    """None if the fault is the submit node's own."""
    if submit not in incident.hosts:
        return incident.hosts
    return None if stopped_by(incident.cause) else incident.peers or None


def _effects(
    incident: Incident, attempts: set[Attempt], *, is_its_own: bool
) -> Iterator[tuple[Attempt, str]]:
    stops = stopped_by(incident.cause)
    ends_jobs = is_its_own and PACKETS not in stops and bool(stops)
    holds_jobs = bool(stops & {PACKETS, EVERY_DAEMON, "schedd"})
    for each in attempts:
        for start, known_end in incident.times:
            end, ended = known_end or math.inf, each.end or 0
            wait = max(2 * _EARLY, min(end - start, _LONGEST_RETRY))
            if each.cut_off and start - _EARLY <= each.cut_off <= end + wait:
                yield each, RERAN if each.outcome == LOST else DISCONNECTED
            elif each.outcome in {LOST, FAILED, UNKNOWN_END, *[EVICTED] * ends_jobs}:
                if not (start - _EARLY <= ended <= end + wait and each.start < end):
                    continue
                yield each, RERAN
            # It ran through the fault, and got its result home only when that was over.
            elif holds_jobs and each.outcome == FINISHED and each.start <= start + _EARLY / 3:
                if not max(start + _EARLY / 3, end - _EARLY) <= ended <= end + wait:
                    continue
                yield each, DELAYED
            else:
                continue
            break
