"""Folds each finding that another explains under that one."""

from __future__ import annotations

from .findings import ANY, CRITICAL, INFO, RANK, Finding


def fold_echoes(findings: list[Finding]) -> list[Finding]:
    """A cause is as severe as its worst echo, so that folding never lowers a host's status."""
    roots = list(range(len(findings)))
    for index, cause in enumerate(findings):
        for other, echo in enumerate(findings):
            if roots[other] == other != roots[index] and _explains(cause, echo):
                roots = [roots[index] if root == other else root for root in roots]
    folded = []
    for index in sorted(set(roots)):
        cause = findings[index]
        echoes = tuple(each for n, each in enumerate(findings) if roots[n] == index != n)
        worst = max((cause, *echoes), key=lambda each: RANK[each.severity])
        folded.append(cause._replace(severity=worst.severity, echoes=echoes))
    return folded


def _explains(cause: Finding, echo: Finding) -> bool:
    if cause.passed or cause.severity == INFO or echo.passed:
        return False
    if echo.is_symptom and cause.severity == CRITICAL and not cause.is_symptom:
        return True
    return not cause.explains.isdisjoint({(echo.id, echo.subject), (echo.id, ANY)})
