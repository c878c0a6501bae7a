"""Joins the hosts' episodes into incidents: one for each fault, however many hosts felt it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..._text import name_a_few
from ..findings import RANK, Echo, Finding, by_id
from .causes import CUTS, Causes, runs_of
from .ip_versions import version_clashes
from .periods import is_near, period_of
from .records import History, Node, end_of, read_episode, start_of

_MAX_TIMERS = 10


class Cost(NamedTuple):
    job: str
    submit: str
    worker: str
    effect: str  # delayed, disconnected or reran
    lost_seconds: int
    attempt: float  # when it began


@dataclass(eq=False)
class Incident:
    cause: Finding  # as it was found on the first of the hosts
    hosts: list[str]
    times: list[tuple[float, float | None]]
    peers: list[str]
    echoes: list[Finding]
    named_jobs: list[str]
    period: float | None = None
    same_period: list[str] = field(default_factory=list)
    costs: list[Cost] = field(default_factory=list)

    @property
    def start(self) -> float:
        return self.times[0][0]

    @property
    def end(self) -> float | None:
        return self.times[-1][1]

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys([*(each.job for each in self.costs), *self.named_jobs]))

    @property
    def felt_by(self) -> list[str]:
        return sorted({each.host for each in self.echoes}.difference(self.hosts))

    @property
    def explained(self) -> list[Echo]:
        """Without the failed paths, which the cause's own summary tells."""
        return by_id(each for each in self.echoes if each.id not in CUTS)


def hosts_by_name(nodes: Mapping[str, Node]) -> dict[str, str]:
    """The host of each address and machine name that only one claims."""
    owners: dict[str, set[str]] = defaultdict(set)
    for host, node in nodes.items():
        for name in filter(None, (node["machine"], *node["addresses"])):
            owners[name].add(host)
    return {name: min(hosts) for name, hosts in owners.items() if len(hosts) == 1}


def incidents_in(histories: Mapping[str, History], host_at: Mapping[str, str]) -> list[Incident]:
    nodes = {host: each["node"] for host, each in histories.items()}
    episodes = [read_episode(e, host) for host, its in histories.items() for e in its["episodes"]]
    for each in episodes:
        each.peers = list(dict.fromkeys(host_at.get(name.lower(), name) for name in each.peers))
    episodes += version_clashes(nodes)
    alike: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
    for cause in map(_with_its_echoes_times, Causes(episodes, nodes).folded()):
        alike[cause.id, cause.subject, cause.fix].append(cause)
    incidents = [
        incident
        for causes in alike.values()
        for incident in _told_once([_incident(run) for run in runs_of(causes)], nodes)
    ]
    return sorted(incidents, key=lambda each: each.start)


def _with_its_echoes_times(cause: Finding) -> Finding:
    """Another host may have felt it sooner. Its effects may outlast it, so the end stays."""
    timed = [cause, *(each for each in cause.echoes if each.first)]
    return replace(cause, first=min(map(start_of, timed)))


def _incident(causes: Sequence[Finding]) -> Incident:
    echoes = [echo for each in causes for echo in each.echoes]
    hosts = list(dict.fromkeys(each.host for each in causes))
    peers = {peer for each in causes for peer in each.peers}.difference(hosts)
    return Incident(
        cause=max(causes, key=lambda each: RANK[each.severity]),
        hosts=hosts,
        times=[(start_of(causes[0]), max(causes, key=end_of).last)],
        peers=sorted(peers),
        echoes=echoes,
        named_jobs=list(dict.fromkeys(job for each in (*causes, *echoes) for job in each.jobs)),
    )


def _told_once(incidents: list[Incident], nodes: Mapping[str, Node]) -> Iterator[Incident]:
    on_the_same: dict[frozenset[str], list[Incident]] = defaultdict(list)
    for each in incidents:
        on_the_same[frozenset(each.hosts)].append(each)
    for repeats in on_the_same.values():
        if not (period := period_of([each.start for each in repeats])):
            yield from repeats
            continue
        joined = replace(
            repeats[-1],
            times=[each.times[0] for each in repeats],
            peers=sorted({peer for each in repeats for peer in each.peers}),
            echoes=[echo for each in repeats for echo in each.echoes],
            named_jobs=list(dict.fromkeys(job for each in repeats for job in each.named_jobs)),
            period=period,
        )
        joined.same_period = _with_period(period, nodes, [*joined.hosts, *joined.peers])
        yield joined


def _with_period(period: float, nodes: Mapping[str, Node], nearest: list[str]) -> list[str]:
    """Those on the hosts of the incident come first."""
    hosts_of: dict[str, list[str]] = {}
    for host in dict.fromkeys([*filter(nodes.__contains__, nearest), *nodes]):
        for name, seconds in nodes[host]["timers"]:
            if is_near(period, seconds):
                hosts_of.setdefault(name, []).append(host)
    return [f"{name} on {name_a_few(hosts, 3)}" for name, hosts in hosts_of.items()][:_MAX_TIMERS]
