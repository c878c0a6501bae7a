"""Every rule. A rule is a pure generator from evidence to findings, and has their id as its name.

Each public function of a module in this folder is a rule.
"""

from __future__ import annotations

import dataclasses
import inspect
import itertools
from collections.abc import Callable, Iterable
from types import ModuleType

from ..catalogue import CATALOGUE
from ..evidence import Evidence
from ..findings import ANY, CRITICAL, EVERY_DAEMON, INFO, PACKETS, RANK, Finding
from ..fold import fold
from ..logins.mended import without_mended_updates
from ..logs.restarts import without_restart_noise
from . import (
    addresses,
    authentication,
    collector,
    credentials,
    daemons,
    deployment,
    edits,
    jobs,
    limits,
    membership,
    names,
    peers,
    permissions,
    ports,
    settings,
    streams,
)

Rule = Callable[[Evidence], Iterable[Finding]]


def rules_in(*modules: ModuleType) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for module in modules:
        for name, rule in vars(module).items():
            is_its_own = callable(rule) and getattr(rule, "__module__", "") == module.__name__
            if name.startswith("_") or not is_its_own:
                continue
            if not inspect.isgeneratorfunction(rule) or rule.__code__.co_argcount != 1:
                raise TypeError(f"{module.__name__}.{name} must take evidence and yield findings")
            if name in rules:
                raise TypeError(f"{module.__name__}.{name} has the name of another rule")
            rules[name] = rule
    return rules


# Among findings of one severity, those of an earlier module come first.
RULES = rules_in(
    *(settings, ports, daemons, names, authentication, permissions, credentials, collector),
    *(peers, streams, limits, addresses, membership, jobs, deployment, edits),
)
_OF_LOGINS = rules_in(authentication, permissions)


def diagnose(evidence: Evidence) -> list[Finding]:
    """The causes, the worst first, each with its echoes."""
    if retirement := list(deployment.retired(evidence)):
        return retirement  # The host is in no pool, so nothing else about it is a fault.
    bursts = without_restart_noise(evidence.bursts, evidence.own_hosts())
    evidence = dataclasses.replace(evidence, bursts=bursts)
    # The updates that a mended login lost are no fault of the collector's.
    for_the_others = dataclasses.replace(evidence, bursts=without_mended_updates(evidence))
    findings = []
    for name, rule in RULES.items():
        for finding in rule(evidence if name in _OF_LOGINS else for_the_others):
            if finding.id != name:
                raise TypeError(f"the rule {name} gave a finding with the id {finding.id}")
            if not finding.fix or finding.cure.keys() - set(CATALOGUE[name].cures):
                raise TypeError(f"the catalogue lacks the fix or a cure of {name}")
            findings.append(_with_caution(finding, evidence))
    causes = fold(findings, (p for p in itertools.permutations(findings, 2) if _explains(*p)))
    for each in causes:
        each.stops = _stopped_by(each)
    return sorted(causes, key=lambda each: (each.passed, -RANK[each.severity]))


def _explains(cause: Finding, echo: Finding) -> bool:
    if cause.passed or cause.severity == INFO or echo.passed:
        return False
    if echo.is_symptom and cause.severity == CRITICAL and not cause.is_symptom:
        return True
    return not cause.explains.isdisjoint({(echo.id, echo.subject), (echo.id, ANY)})


def _stopped_by(finding: Finding) -> list[str]:
    stopped = set()
    for each in (finding, *finding.echoes) if finding.severity == CRITICAL else ():
        if stops := CATALOGUE[each.id].stops:
            is_one = stops == "its daemon" and each.subject not in {"", "master", "shared_port"}
            stopped |= {each.subject if is_one else EVERY_DAEMON, *[PACKETS] * (stops == "packets")}
    return sorted(stopped)


def _with_caution(finding: Finding, evidence: Evidence) -> Finding:
    """A reconfig applies all that waits in the files, and not just the mend."""
    if (
        evidence.waiting_edits
        and finding.id != "edits_waiting"
        and "condor_reconfig" in finding.fix
    ):
        caution = "Send no reconfig before the edits that wait here are dealt with (edits_waiting)."
        return dataclasses.replace(finding, fix=f"{caution} {finding.fix}")
    return finding
