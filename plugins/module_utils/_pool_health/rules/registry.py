"""Every rule. A rule is a pure generator from evidence to findings, and has their id as its name.

Each public function of a module in this folder is a rule.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Iterable
from types import ModuleType

from ..catalogue import CATALOGUE
from ..evidence import Evidence
from ..explain.engine import explain
from ..explain.hosts import Hosts
from ..findings import CRITICAL, RANK, Finding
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
    for each in findings:
        each.stops = each.stopping() if each.severity == CRITICAL else ()
    here = dict.fromkeys(evidence.own_hosts(), "")
    causes = explain(findings, [], Hosts(here, evidence.now if evidence.is_of_a_copy else None))
    for each in causes:
        each.stops = sorted({stop for found in (each, *each.echoes) for stop in found.stops})
    return sorted(causes, key=lambda each: (each.passed, -RANK[each.severity]))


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
