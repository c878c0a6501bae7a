"""What a diagnosis says, and how its severities rank."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Final, Literal, NamedTuple

from .catalogue import CATALOGUE, kind_of
from .interface import Severity, Status
from .logs.bursts import Burst

INFO: Final = "info"
WARNING: Final = "warning"
CRITICAL: Final = "critical"
HEALTHY: Final = "healthy"
UNKNOWN: Final = "unknown"
RANK = {HEALTHY: 0, INFO: 0, UNKNOWN: 1, WARNING: 2, CRITICAL: 3}
FAIL_ON = (UNKNOWN, WARNING, CRITICAL, "never")

# An id and a subject, which pick out the findings that another explains.
Echoes = frozenset[tuple[str, str]]
ANY, THIS_HOST = "*", "this host"
CALLS_TO_THIS_HOST: Echoes = frozenset(
    {("collector_unreachable", THIS_HOST), ("peer_unreachable", THIS_HOST)}
)
# Not even a peaceful restart spares a submit node's local jobs, DAGMan among them.
RESTART = (
    "It takes a restart of HTCondor: `condor_restart -peaceful` waits for a worker's jobs. On a"
    " submit node it ends some, so there wait until none runs."
)
# CONDOR_HOST is part of the names that the master allows to command it.
RELOAD = "Then run `systemctl reload condor`: until then, the master may refuse condor_reconfig."
START = "If no master runs, `systemctl start condor` starts it."
INTERFACE_FIX = (
    "Give the setting that chose it, NETWORK_INTERFACE or PRIVATE_NETWORK_INTERFACE, an address"
    f" that its peers can reach. Behind a NAT, set TCP_FORWARDING_HOST. {RESTART}"
)


MAX_JOBS, MAX_LINES = 1000, 3  # that a finding names
# The evidence of a path that is kept over time, with its unit.
FIGURES = {"loss_percent": "% lost", "round_trip_ms": "ms", "kilobytes_a_second": "kB/s"}
EVERY_DAEMON, PACKETS = "*", "packets"
_FOR_THE_POOL = (
    *("id", "severity", "summary", "evidence", "fix", "cure"),
    *("first", "last", "peers", "jobs", "calls", "stops", "is_over", "accepted"),
)


class Unchecked(NamedTuple):
    what: str
    why: str

    def __str__(self) -> str:
        return f"{self.what}: {self.why}"


class Calls(NamedTuple):
    """The calls that a finding is about, so that the pool's report can look at their other end."""

    how: Literal["dropped", "failed", "incoming"]
    daemon: str  # the one that was called, if that is known
    peers: Sequence[str]


@dataclass(eq=False)
class Finding:
    id: str
    severity: Severity
    summary: str
    evidence: Mapping[str, object]  # for people to read: no code may rely on its keys
    fix: str = ""  # the same on every host with the same cause, so that the report groups them
    passed: bool = False  # it is over, or did no harm: shown only to those who ask for history
    is_over: bool = False  # it stays a warning for its log lines, but fails no run
    subject: str = ""  # the daemon or the peer that it is about
    explains: Echoes = frozenset()  # what its own evidence proves, beyond the catalogue
    doubt: Unchecked | None = None  # what could not be told about it
    calls: Calls | None = None
    cure: Mapping[str, object] = field(default_factory=dict)  # values for our variables
    first: float | None = None  # the times of the log lines that show it
    last: float | None = None
    spans: Sequence[tuple[float, float]] = ()  # and of each burst of them
    peers: Sequence[str] = ()  # addresses, or names where there is no address
    jobs: Sequence[str] = ()
    lines: Sequence[str] = ()  # the log lines or the measurements that decide it
    stops: Sequence[str] = ()  # the daemons that it puts out of reach, EVERY_DAEMON, or PACKETS
    figures: Sequence[tuple[float, float]] = ()  # each time, and the figure that figure_name names
    accepted: str = ""  # the reason that pool_health_accept gives
    host: str = ""  # in the pool's report
    echoes: Sequence[Finding] = ()  # those that it explains

    def __post_init__(self) -> None:
        self.fix = self.fix or CATALOGUE[self.id].fix
        self.peers = self.peers or (self.calls.peers if self.calls else ())

    @property
    def lasts(self) -> bool:
        return not self.is_over or any(e.severity != INFO and e.lasts for e in self.echoes)

    @property
    def start(self) -> float:
        return self.first or 0

    @property
    def end(self) -> float:
        return math.inf if self.last is None else self.last

    @property
    def how(self) -> str:
        return self.calls.how if self.calls else ""

    @property
    def figure_name(self) -> str:
        """The part of its evidence that is kept over time, if it has one."""
        return next((name for name in FIGURES if name in self.evidence), "")

    def stopping(self) -> list[str]:
        """What callers cannot reach on its host, while it is critical."""
        stops = kind_of(self.id).stops
        if stops == "its daemon" and self.subject not in {"", "master", "shared_port"}:
            return [self.subject]
        if stops == "packets":
            return [EVERY_DAEMON, PACKETS]
        return [EVERY_DAEMON] if stops else []

    def logged_in(self, lines: Sequence[Burst]) -> Finding:
        """With the times of these lines, and the jobs that they name."""
        return replace(
            self,
            first=min((each.first for each in lines if each.first), default=None),
            last=max((each.last for each in lines if each.last), default=None),
            spans=sorted({(each.first, each.last) for each in lines if each.first and each.last}),
            jobs=list(dict.fromkeys(each.job for each in lines if each.job))[:MAX_JOBS],
            lines=list({each.signature: each.quoted for each in lines}.values())[:MAX_LINES],
        )

    def as_history(self) -> Finding:
        if self.severity == INFO:
            return self
        return replace(self, severity=INFO, summary=f"This has passed. {self.summary}")

    def as_result(self) -> dict[str, object]:
        """As the health module returns it, and pool-health.json has it."""
        echoes = [{"id": each.id, "summary": each.summary} for each in self.echoes]
        return {
            "id": self.id,
            "severity": self.severity,
            "summary": self.summary,
            "evidence": dict(self.evidence),
            "fix": self.fix,
            "cure": dict(self.cure),
            "first": self.first and iso_time(self.first),
            "last": self.last and iso_time(self.last),
            "peers": list(self.peers),
            "jobs": list(self.jobs),
            "accepted": self.accepted or None,
            "echoes": list(map(Echo._asdict, by_id(self.echoes))) if self.host else echoes,
        }

    def packed(self) -> dict[str, Any]:
        """For the way from its host to the pool's report."""
        own = {name: getattr(self, name) for name in _FOR_THE_POOL}
        return own | {"echoes": [each.packed() for each in self.echoes]}

    @classmethod
    def unpacked(cls, packed: Mapping[str, Any], host: str) -> Finding:
        own = {name: packed[name] for name in _FOR_THE_POOL}
        own["calls"] = own["calls"] and Calls(*own["calls"])
        return cls(**own, host=host, echoes=[cls.unpacked(each, host) for each in packed["echoes"]])


class Echo(NamedTuple):
    id: str
    summary: str  # as it was found on the first of the hosts
    hosts: list[str]


def by_id(echoes: Iterable[Finding]) -> list[Echo]:
    said: dict[str, dict[str, str]] = {}
    for each in echoes:
        said.setdefault(each.id, {}).setdefault(each.host, each.summary)
    return [Echo(id_, next(iter(on.values())), list(on)) for id_, on in said.items()]


def iso_time(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="seconds")


def doubled(name: str, value: int) -> dict[str, object]:
    """The cure for a kernel key or a setting that is too low."""
    return {"pool_sysctl_overrides": {name: 2 * value}}


def slowness_of(*daemons: str) -> Echoes:
    """What is found of a daemon that something blocks."""
    return frozenset((id_, name) for id_ in ("daemon_silent", "endpoint_busy") for name in daemons)


def worst(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=lambda each: RANK[each.severity])


def status_of(severities: Iterable[str], *, complete: bool) -> Status:
    found = set(severities)
    if CRITICAL in found:
        return CRITICAL
    if WARNING in found:
        return WARNING
    return HEALTHY if complete and UNKNOWN not in found else UNKNOWN


def fails(status: str, fail_on: str) -> bool:
    threshold = RANK.get(fail_on.strip().lower())
    return threshold is not None and RANK[status] >= threshold
