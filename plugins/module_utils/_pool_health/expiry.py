"""Says when a finding will go that no mend can clear, since it tells only of what was logged."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .evidence import Evidence
from .findings import INFO, Finding
from .logs.stamps import show_time
from .rules.registry import diagnose


def with_expiry(findings: Sequence[Finding], evidence: Evidence, seconds: float) -> list[Finding]:
    """`seconds` is how far back the logs are read."""
    logged = [each for each in findings if each.last and each.severity != INFO and not each.passed]
    without_logs = diagnose(replace(evidence, bursts=[])) if logged else []
    seen_now = {id_ for each in without_logs if not each.passed for id_ in _ids(each)}
    return [
        _dated(each, seconds) if each in logged and seen_now.isdisjoint(_ids(each)) else each
        for each in findings
    ]


def _ids(finding: Finding) -> set[str]:
    return {each.id for each in (finding, *finding.echoes) if each.severity != INFO}


def _dated(finding: Finding, seconds: float) -> Finding:
    last = max(each.last or 0 for each in (finding, *finding.echoes))
    expiry = f"If no more is logged, this goes by {show_time(last + seconds + 1)}."
    return replace(finding, summary=f"{finding.summary} {expiry}")
