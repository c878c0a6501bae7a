"""Every rule. A rule is a pure function from evidence to findings, named for their id."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable

from ..evidence import Evidence
from ..findings import RANK, Finding
from . import addresses, daemons, deployment, limits, peers, ports

RULES: dict[str, Callable[[Evidence], Iterable[Finding]]] = {
    name: rule
    for module in (daemons, ports, peers, limits, addresses, deployment)
    for name, rule in vars(module).items()
    if inspect.isgeneratorfunction(rule) and not name.startswith("_")
}


def diagnose(evidence: Evidence) -> list[Finding]:
    """The worst comes first."""
    findings = (finding for rule in RULES.values() for finding in rule(evidence))
    return sorted(findings, key=lambda each: (each.passed, -RANK[each.severity]))
