"""Folds each finding that another explains under that one, on a host and across hosts alike."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .findings import RANK, Finding

Link = tuple[Finding, Finding]  # a cause, and a finding that it explains


def fold(findings: list[Finding], links: Iterable[Link]) -> list[Finding]:
    """The first link to a finding counts, unless it would close a circle.

    A cause is as severe as its worst echo, so that folding never lowers a status.
    """
    causes: dict[Finding, Finding] = {}

    def root(finding: Finding) -> Finding:
        while finding in causes:
            finding = causes[finding]
        return finding

    for cause, echo in links:
        if echo not in causes and root(cause) is not echo:
            causes[echo] = cause
    echoes = {each: list(each.echoes) for each in findings if each not in causes}
    for each in filter(causes.__contains__, findings):
        echoes[root(each)] += [replace(each, echoes=()), *each.echoes]
    return [
        replace(
            cause,
            severity=max((cause, *its), key=lambda each: RANK[each.severity]).severity,
            echoes=its,
        )
        for cause, its in echoes.items()
    ]
