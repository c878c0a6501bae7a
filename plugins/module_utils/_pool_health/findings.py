"""What a diagnosis says, and how its severities rank."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

INFO, WARNING, CRITICAL = "info", "warning", "critical"
HEALTHY, UNKNOWN = "healthy", "unknown"
RANK = {HEALTHY: 0, INFO: 0, UNKNOWN: 1, WARNING: 2, CRITICAL: 3}
FAIL_ON = (UNKNOWN, WARNING, CRITICAL, "never")


class Finding(NamedTuple):
    id: str
    severity: str
    summary: str
    evidence: dict[str, Any]
    fix: str  # the same on every host with the same cause, so that the fleet's report groups them
    passed: bool = False  # it left traces, and the host shows that it is over

    def as_result(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "passed"}


def status_of(severities: Iterable[str], *, complete: bool) -> str:
    return max([HEALTHY if complete else UNKNOWN, *severities], key=RANK.__getitem__)


def fails(status: str, fail_on: str) -> bool:
    return fail_on in RANK and RANK[status] >= RANK[fail_on]
