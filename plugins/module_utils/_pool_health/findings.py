"""What a diagnosis says, and how its severities rank."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

from .interface import FindingResult, Severity, Status

INFO: Final = "info"
WARNING: Final = "warning"
CRITICAL: Final = "critical"
HEALTHY: Final = "healthy"
UNKNOWN: Final = "unknown"
RANK = {HEALTHY: 0, INFO: 0, UNKNOWN: 1, WARNING: 2, CRITICAL: 3}
FAIL_ON = (UNKNOWN, WARNING, CRITICAL, "never")


class Finding(NamedTuple):
    id: str
    severity: Severity
    summary: str
    evidence: Mapping[str, object]
    fix: str  # the same on every host with the same cause, so that the fleet's report groups them
    passed: bool = False  # it left traces, and the host shows that it is over

    def as_result(self) -> FindingResult:
        return {
            "id": self.id,
            "severity": self.severity,
            "summary": self.summary,
            "evidence": dict(self.evidence),
            "fix": self.fix,
        }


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
