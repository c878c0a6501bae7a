"""Joins the hosts' episodes into incidents: one for each fault, however many hosts felt it."""

from __future__ import annotations

import functools
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..._text import name_a_few, short_name
from ..catalogue import MEASURED, PATHS, kind_of
from ..explain.blame import symptom_of
from ..explain.engine import explain
from ..explain.hosts import Hosts
from ..findings import INFO, Echo, Finding, by_id, worst
from .ip_versions import version_clashes
from .periods import SAME_BURST, is_near, period_of
from .records import OF_ITS_PEER, History, Node, read_episode

_TOGETHER = 15  # seconds within which one fault begins on several hosts
_MORE_THAN_CHANCE = 3  # hosts
_MAX_TIMERS, _MAX_QUOTED_HOSTS = 10, 4
_CUT_OFF_FIX = (
    "Find what happened to this host or its link at that time: see `journalctl -k` and `last"
    " reboot` there, and the log of its switch or its cloud. Leave its jobs alone."
)
Times = tuple[float, "float | None"]


class Cost(NamedTuple):
    job: str
    submit: str
    worker: str
    effect: str  # delayed, disconnected, failed, held or reran
    lost_seconds: int
    attempt: float  # when it began
    owner: str = ""
    cores: int = 1
    until: float | None = None  # when it ended


@dataclass(eq=False)
class Incident:
    cause: Finding  # as it was found on the host where it was worst
    times_on: dict[str, list[Times]]  # by each host that had it
    times: list[Times]
    peers: list[str]
    echoes: list[Finding]
    named_jobs: list[str]
    period: float | None = None
    same_period: list[str] = field(default_factory=list)
    costs: list[Cost] = field(default_factory=list)
    has_a_twin: bool = False  # An earlier one has the same start and host.

    @property
    def hosts(self) -> list[str]:
        return list(self.times_on)

    @property
    def start(self) -> float:
        return self.times[0][0]

    @property
    def end(self) -> float | None:
        return self.times[-1][1]

    @property
    def reference(self) -> str:
        """Its start and its first host, which every report tells alike."""
        start = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(self.start))
        return f"{start}-{slug_of(min(self.hosts))}{f'~{self.cause.id}' if self.has_a_twin else ''}"

    @property
    def is_of_a_subnet(self) -> bool:
        return "/" in self.cause.subject and self.cause.id in {*MEASURED, "host_unreachable"}

    @property
    def place(self) -> str:
        return self.cause.subject if self.is_of_a_subnet else min(self.hosts)

    @property
    def reach(self) -> int:
        return len(self.hosts) + len(self.felt_by)

    @property
    def lost_core_seconds(self) -> int:
        return sum(each.lost_seconds * each.cores for each in self.costs)

    @property
    def jobs(self) -> list[str]:
        return list(dict.fromkeys([*(each.job for each in self.costs), *self.named_jobs]))

    @property
    def felt_by(self) -> list[str]:
        return sorted({each.host for each in self.echoes if each.severity != INFO} - {*self.hosts})

    @property
    def explained(self) -> list[Echo]:
        """Without the failed paths, which the cause's own summary tells."""
        return by_id(each for each in self.echoes if each.id not in MEASURED)

    @property
    def lines(self) -> dict[str, list[str]]:
        """What decides it, from the hosts that had it and from the first few that felt it."""
        quoted: dict[str, dict[str, Sequence[str]]] = {}
        for each in sorted([self.cause, *self.echoes], key=lambda e: e.host not in self.times_on):
            if each.lines and (each.host in quoted or len(quoted) < _MAX_QUOTED_HOSTS):
                quoted.setdefault(each.host, {}).setdefault(each.id, each.lines)
        return {host: [n for lines in by.values() for n in lines] for host, by in quoted.items()}


def incidents_in(
    histories: Mapping[str, History], host_at: Mapping[str, str], now: float
) -> list[Incident]:
    nodes = {host: each["node"] for host, each in histories.items()}
    hosts = _hosts_of(histories, host_at, now)
    paths: list[Finding] = []
    others = list(version_clashes(nodes))
    for host, history in histories.items():
        for each in (_as_a_cause(read_episode(e, host), hosts) for e in history["episodes"]):
            is_a_call = each.how in {"dropped", "failed"} and len(hosts.peers_of(each)) == 1
            is_a_path = is_a_call and each.host not in hosts.peers_of(each) and _counts(each)
            (paths if is_a_path and symptom_of(each, hosts) else others).append(each)
    causes = [_as_told(each, hosts) for each in explain(others, paths, hosts) if _is_news(each)]
    on_one_host = _groups(causes, lambda each: (each.host, each.id, each.subject), _goes_on)
    alike = _groups(map(_joined, on_one_host), lambda e: (e.id, e.subject, e.fix), _began_together)
    incidents = [each for causes in alike for each in _incidents_of(causes)]
    ordered, taken = (
        sorted(_told_once(incidents, nodes), key=lambda e: (e.start, e.cause.id)),
        set(),
    )
    for incident in ordered:
        incident.has_a_twin = incident.reference in taken
        taken.add(incident.reference)
    return ordered


def slug_of(host: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", short_name(host))


def _hosts_of(histories: Mapping[str, History], host_at: Mapping[str, str], now: float) -> Hosts:
    nodes = {host: each["node"] for host, each in histories.items()}
    probed_by = {
        h: [host_at.get(a, a) for a in n["probes"]] for h, n in nodes.items() if n["probes"]
    }
    probers: dict[str, list[str]] = defaultdict(list)
    for host, servers in probed_by.items():
        for server in servers:
            probers[server].append(host)
    for host, node in nodes.items():
        for server in node["needs"]:
            probers[server].append(host)

    @functools.lru_cache(16)
    def witnesses(server: str, minute: float) -> set[str]:
        def was_watched(host: str) -> bool:
            return any(
                start // 60 <= minute <= end // 60 for start, end in histories[host]["watched"]
            )

        return set(filter(was_watched, probers.get(server, ())))

    return Hosts(
        host_at,
        now,
        servers={host for host, node in nodes.items() if set(node["kinds"]) - {"worker"}}
        | probers.keys(),
        managers=[host for host, node in nodes.items() if "central_manager" in node["kinds"]],
        addresses={host: node["calls_from"] for host, node in nodes.items()},
        probed_by=probed_by,
        witnesses=lambda server, moment: witnesses(server, moment // 60),
    )


def _as_a_cause(episode: Finding, hosts: Hosts) -> Finding:
    if episode.subject == OF_ITS_PEER and episode.peers:
        # A submit node only sees these in its jobs, and has no part in them.
        peers = [] if episode.id in {"black_hole", "transfers_failing"} else [episode.host]
        return replace(episode, host=min(hosts.peers_of(episode)), peers=peers, subject="")
    if kind_of(episode.id).passes and episode.subject and not episode.stops:
        return replace(episode, stops=episode.stopping())  # It was over before anyone looked.
    return episode


def _counts(episode: Finding) -> bool:
    """Log lines about failed calls may be a job's text, so they are only quoted under a cause."""
    return (episode.id, episode.severity) != ("peer_unreachable", INFO)


def _is_news(cause: Finding) -> bool:
    if cause.id == "planned_change":
        return any(map(_counts, cause.echoes))
    return _counts(cause) and cause.id != "worker_closed"


def _as_told(cause: Finding, hosts: Hosts) -> Finding:
    """A peer's probes may have found it sooner. Its effects may outlast it, so the end stays."""
    paths = [each for each in cause.echoes if each.id in PATHS and each.first]
    told = replace(cause, peers=list(hosts.peers_of(cause)))
    if cause.id not in PATHS:
        told.first = min(each.start for each in (cause, *paths))
    cuts = [each for each in paths if (each.id, each.how) == ("path_broken", "dropped")]
    if cause.id == "path_broken" and cuts[1:] and any(each.host == cause.host for each in cuts):
        told.id, told.fix = "host_unreachable", _CUT_OFF_FIX
    return told


def _groups(
    causes: Iterable[Finding],
    key: Callable[[Finding], object],
    follows: Callable[[list[Finding], Finding], bool],
) -> list[list[Finding]]:
    groups: dict[object, list[list[Finding]]] = defaultdict(list)
    for each in sorted(causes, key=lambda each: each.start):
        runs = groups[key(each)]
        if run := next((run for run in runs[-3:] if follows(run, each)), None):
            run.append(each)
        else:
            runs.append([each])
    return [run for runs in groups.values() for run in runs]


def _goes_on(run: list[Finding], later: Finding) -> bool:
    """As after a restart of the watcher. A week-old fault does not gather all that follow it."""
    earlier = max(run, key=lambda each: each.end)
    is_the_same = later.start <= earlier.start + SAME_BURST or set(later.peers) <= {*earlier.peers}
    return later.start <= earlier.end + kind_of(later.id).pauses and is_the_same


def _began_together(run: list[Finding], later: Finding) -> bool:
    """Probes agree on both times. What each host finds in its own time only follows closely."""
    if later.id not in {*PATHS, "host_unreachable"}:
        return later.start - run[-1].start <= _TOGETHER
    ended_together = run[0].end == later.end or abs(run[0].end - later.end) <= _TOGETHER
    return later.start - run[0].start <= _TOGETHER and ended_together


def _joined(causes: Sequence[Finding]) -> Finding:
    return replace(
        worst(causes),
        first=causes[0].first,
        accepted=min(each.accepted for each in causes),
        last=max(causes, key=lambda each: each.end).last,
        peers=sorted({peer for each in causes for peer in each.peers}),
        jobs=list(dict.fromkeys(job for each in causes for job in each.jobs)),
        echoes=[echo for each in causes for echo in each.echoes],
    )


def _incidents_of(causes: list[Finding]) -> Iterator[Incident]:
    is_shared = len(causes) >= _MORE_THAN_CHANCE or "/" in causes[0].subject
    for group in [causes] if is_shared else [[each] for each in causes]:
        cause = _joined(group)
        times_on: dict[str, list[Times]] = defaultdict(list)
        for each in group:
            times_on[each.host].append((each.start, each.last))
        yield Incident(
            replace(cause, echoes=()),
            dict(times_on),
            [(cause.start, cause.last)],
            peers=[each for each in cause.peers if each not in times_on],
            echoes=list(cause.echoes),
            named_jobs=list(dict.fromkeys(j for e in (cause, *cause.echoes) for j in e.jobs)),
        )


def _told_once(incidents: list[Incident], nodes: Mapping[str, Node]) -> Iterator[Incident]:
    alike: dict[object, list[Incident]] = defaultdict(list)
    for each in sorted(incidents, key=lambda each: each.start):
        alike[each.cause.id, each.cause.subject, frozenset(each.hosts)].append(each)
    for repeats in alike.values():
        if not (period := period_of([each.start for each in repeats])):
            yield from repeats
            continue
        joined = replace(
            repeats[-1],
            times_on={h: [t for e in repeats for t in e.times_on[h]] for h in repeats[0].hosts},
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
