"""Every rule. A rule is a pure generator from evidence to findings, and has their id as its name.

Each public function of a module in this folder is a rule.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterable
from types import ModuleType

from ..echoes import fold_echoes
from ..evidence import Evidence
from ..findings import RANK, Finding
from ..logs.restarts import without_restart_noise
from . import (
    addresses,
    authentication,
    collector,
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
    *(settings, ports, daemons, names, authentication, permissions, collector),
    *(peers, streams, limits, addresses, membership, jobs, deployment, edits),
)


def diagnose(evidence: Evidence) -> list[Finding]:
    """The causes, the worst first, each with its echoes."""
    sightings = without_restart_noise(evidence.sightings, evidence.own_hosts())
    evidence = dataclasses.replace(evidence, sightings=sightings)
    findings = []
    for name, rule in RULES.items():
        for finding in rule(evidence):
            if finding.id != name:
                raise TypeError(f"the rule {name} gave a finding with the id {finding.id}")
            findings.append(_with_caution(finding, evidence))
    return sorted(fold_echoes(findings), key=lambda each: (each.passed, -RANK[each.severity]))


def _with_caution(finding: Finding, evidence: Evidence) -> Finding:
    """A reconfig applies all that waits in the files, and not just the mend."""
    if (
        evidence.waiting_edits
        and finding.id != "edits_waiting"
        and "condor_reconfig" in finding.fix
    ):
        caution = "Send no reconfig before the edits that wait here are dealt with (edits_waiting)."
        return finding._replace(fix=f"{caution} {finding.fix}")
    return finding
