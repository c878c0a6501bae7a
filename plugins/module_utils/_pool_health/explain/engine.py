"""Puts each finding under its cause: for a host now, for the pool now, and for the past.

docs/watcher.md has the theory, and the catalogue says what each kind of finding can explain.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..catalogue import MEASURED, PATHS, kind_of
from ..findings import Finding, worst
from .blame import SYMPTOMS, FailedPaths, Symptom, symptom_of
from .hosts import Hosts
from .matcher import Matcher
from .verdicts import causes_for


def explain(findings: Sequence[Finding], paths: Sequence[Finding], hosts: Hosts) -> list[Finding]:
    """The causes, each with its echoes. Each of `paths` is about its host's calls to one peer."""
    engine = _Engine(hosts, [*findings, *paths])
    engine.matcher.add_causes([*findings, *(each for each in paths if each.id not in MEASURED)])
    for symptom in SYMPTOMS:
        waiting = [each for each in paths if symptom_of(each, hosts) is symptom]
        while waiting:
            waiting = engine.blame(waiting, symptom)
    for each in engine.findings:
        if each.id not in PATHS or each.calls:
            engine.link(each)
    return engine.folded()


class _Engine:
    def __init__(self, hosts: Hosts, findings: list[Finding]) -> None:
        self._hosts, self.findings, self.matcher = hosts, findings, Matcher(hosts)
        self._cause_of: dict[Finding, Finding] = {}

    def link(self, echo: Finding) -> bool:
        """Return whether it has a cause. None may close a circle."""
        if echo not in self._cause_of:
            causes = (each for each in self.matcher.causes_of(echo) if self._root(each) is not echo)
            if cause := next(causes, None):
                self._cause_of[echo] = cause
        return echo in self._cause_of

    def blame(self, paths: list[Finding], symptom: Symptom) -> list[Finding]:
        """Return what is left of the paths that stayed broken after their cause was mended."""
        failed = FailedPaths([each for each in paths if not self.link(each)], symptom, self._hosts)
        rests = []
        for first in failed:
            if self.link(first.finding):
                continue
            suspect = failed.blame(first)
            causes = causes_for(suspect, symptom, self._hosts)
            self.findings += causes.values()
            self.matcher.add_causes(causes.values())
            for host, cause in causes.items():
                for path in suspect.hosts[host]:
                    self._cause_of[path.finding] = cause
                    if path.end > cause.end + kind_of(path.finding.id).trails:
                        rests.append(replace(path.finding, first=cause.end))
        self.findings += rests
        return rests

    def folded(self) -> list[Finding]:
        echoes = {each: list(each.echoes) for each in self.findings if each not in self._cause_of}
        for each in self.findings:
            if each in self._cause_of:
                echoes[self._root(each)] += [replace(each, echoes=()), *each.echoes]
        return [_with_echoes(cause, found) for cause, found in echoes.items()]

    def _root(self, finding: Finding) -> Finding:
        while finding in self._cause_of:
            finding = self._cause_of[finding]
        return finding


def _with_echoes(cause: Finding, echoes: list[Finding]) -> Finding:
    """A fault is as severe as its worst echo, so that folding never lowers a status."""
    if kind_of(cause.id).is_planned:
        return replace(cause, echoes=echoes)
    return replace(cause, severity=worst([cause, *echoes]).severity, echoes=echoes)
