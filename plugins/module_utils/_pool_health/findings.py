"""What a diagnosis says, and how its severities rank."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final, Literal, NamedTuple

from .interface import FindingResult, Severity, Status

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
    "It takes a restart of HTCondor, which ends jobs: wait until none runs here or from here. On a"
    " worker, `condor_restart -peaceful` waits for them."
)


class Trail(NamedTuple):
    """The calls that a finding is about, so that the pool's report can look at their other end."""

    how: Literal["dropped", "failed", "incoming"]
    daemon: str  # the one that was called, if that is known
    hosts: tuple[str, ...]


class Finding(NamedTuple):
    id: str
    severity: Severity
    summary: str
    evidence: Mapping[str, object]
    fix: str  # the same on every host with the same cause, so that the fleet's report groups them
    passed: bool = False  # it is over, or did no harm: shown only to those who ask for history
    subject: str = ""  # the daemon or the peer that it is about
    explains: Echoes = frozenset()
    echoes: tuple[Finding, ...] = ()
    doubt: str = ""  # what could not be told about it, for the list of what is unchecked
    trail: Trail | None = None
    is_symptom: bool = False  # any other critical finding on its host explains it
    cure: Mapping[str, object] = {}  # values for the collection's variables

    def as_result(self) -> FindingResult:
        return {
            "id": self.id,
            "severity": self.severity,
            "summary": self.summary,
            "evidence": dict(self.evidence),
            "fix": self.fix,
            "cure": dict(self.cure),
            "echoes": [{"id": each.id, "summary": each.summary} for each in self.echoes],
        }


def doubled(name: str, value: int) -> dict[str, object]:
    """The cure for a kernel key or a setting that is too low."""
    return {"pool_sysctl_overrides": {name: 2 * value}}


def slowness_of(*daemons: str) -> Echoes:
    """What is found of a daemon that something blocks."""
    return frozenset((id_, name) for id_ in ("daemon_silent", "endpoint_busy") for name in daemons)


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
