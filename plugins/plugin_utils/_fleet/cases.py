"""What each host gave, and the findings of all hosts as one list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from ...module_utils._pool_health.findings import CRITICAL, Finding
from ...module_utils._pool_health.interface import (
    EVERY_DAEMON,
    PACKETS,
    Bearing,
    Facts,
    FindingResult,
    HealthResult,
)
from ...module_utils._text import printable
from .._paths import Probed

EVERYTHING = (EVERY_DAEMON, PACKETS)


class Diagnosis(TypedDict):
    health: HealthResult | None
    facts: Facts | None
    asked: list[float]  # the controller's clock, before and after
    msg: str  # why there is none


class HostResults(NamedTuple):
    diagnosis: Diagnosis
    probed: Probed
    is_unreachable: bool = False
    addresses: Sequence[str] = ()  # the inventory's, where the host could not tell its own


Results = Mapping[str, HostResults]


@dataclass(eq=False)
class Case:
    host: str
    finding: FindingResult
    bearing: Bearing
    cause: Case | None = None

    @property
    def id(self) -> str:
        return self.finding["id"]

    @property
    def root(self) -> Case:
        return self.cause.root if self.cause else self


def as_diagnosis(registered: Mapping[str, Any]) -> Diagnosis:
    """Where our action did not finish, Ansible has registered a result of its own."""
    return Diagnosis(
        health=registered.get("health"),
        facts=registered.get("facts"),
        asked=registered.get("asked", []),
        msg=registered.get("msg", "no result"),
    )


def host_results(own: Mapping[str, Any], paths: Mapping[str, Any]) -> HostResults:
    why = f"Paths to other hosts: {printable(paths.get('msg', 'no result'))}"
    probed = Probed(paths=paths.get("paths", {}), unchecked=paths.get("unchecked", [why]))
    return HostResults(as_diagnosis(own), probed, own.get("unreachable", False))


def facts_in(results: Results) -> dict[str, Facts]:
    return {host: facts for host, each in results.items() if (facts := each.diagnosis["facts"])}


def hosts_by_address(results: Results) -> dict[str, str]:
    owners: dict[str, set[str]] = {}
    for host, its in results.items():
        facts = its.diagnosis["facts"]
        for address in facts["hosts"] if facts else its.addresses:
            owners.setdefault(address, set()).add(host)
    # Many hosts may have one private address, such as a container bridge's.
    return {address: min(hosts) for address, hosts in owners.items() if len(hosts) == 1}


def new_case(host: str, finding: Finding, stops: Sequence[str] = ()) -> Case:
    return Case(host, finding.as_result(), Bearing(stops=list(stops), how="", daemon="", hosts=[]))


def own_cases(host: str, results: HostResults, *, answers_a_peer: bool) -> list[Case]:
    health, facts = results.diagnosis["health"], results.diagnosis["facts"]
    if health and facts:
        pairs = zip(health["findings"], facts["bearings"])
        return [Case(host, finding.copy(), bearing) for finding, bearing in pairs]
    evidence = {"error": printable(results.diagnosis["msg"])}
    if results.is_unreachable:
        summary = "Ansible cannot reach this host, so nothing on it was checked."
        fix = (
            "HTCondor there answers its peers, so leave its jobs alone. Check its SSH."
            if answers_a_peer
            else "Check that it is up and takes SSH: it may still run jobs. Only if it has gone for"
            " good, run retire.yml for a worker, and take it out of the inventory."
        )
        finding = Finding("host_unreachable", CRITICAL, summary, evidence, fix)
        return [new_case(host, finding, () if answers_a_peer else EVERYTHING)]
    summary = f"The health module did not run here: {evidence['error']}"
    fix = "It needs Python 3.9 or later, and root through become."
    return [new_case(host, Finding("check_failed", CRITICAL, summary, evidence, fix))]
