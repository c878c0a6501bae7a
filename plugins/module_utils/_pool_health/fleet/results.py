"""What each host gave for the pool's report."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TypedDict

from ..._condor.drain import RETIRED
from ..._probe.interface import Path
from ..._text import printable
from ..explain.hosts import sole_owners
from ..findings import CRITICAL, EVERY_DAEMON, PACKETS, Finding
from ..interface import Diagnosis

EVERYTHING = (EVERY_DAEMON, PACKETS)


class Lacks(TypedDict):
    """What the inventory says, and site.yml has yet to do on a host."""

    changes: list[str]
    callers: list[str]  # the addresses on its record of refused callers that it is to admit
    enforcement: bool  # Its rules are to enforce.


class HostResult(TypedDict):
    diagnosis: Diagnosis | None
    asked: list[float]  # the controller's clock, before and after
    error: str  # why there is no diagnosis
    is_unreachable: bool
    addresses: list[str]  # the inventory's, where the host could not tell its own
    paths: dict[str, Path]
    unprobed: list[str]  # why some paths are missing
    lacks: Lacks


Results = Mapping[str, HostResult]


def no_result(error: str, *, is_unreachable: bool = False) -> HostResult:
    return HostResult(
        diagnosis=None,
        asked=[],
        error=error,
        is_unreachable=is_unreachable,
        addresses=[],
        paths={},
        unprobed=[],
        lacks=Lacks(changes=[], callers=[], enforcement=False),
    )


def diagnoses_in(results: Results) -> dict[str, Diagnosis]:
    return {host: found for host, each in results.items() if (found := each["diagnosis"])}


def hosts_with(ids: Collection[str], results: Results) -> set[str]:
    return {
        host
        for host, diagnosis in diagnoses_in(results).items()
        if any(each["id"] in ids for each in diagnosis["findings"])
    }


def retired_hosts(results: Results) -> set[str]:
    """By their own word, or by a central manager's."""
    lists = (each["retired_workers"] for each in diagnoses_in(results).values())
    return hosts_with([RETIRED], results).union(*lists)


def without_paths_of(hosts: Collection[str], results: Results) -> Results:
    def kept(caller: str, result: HostResult) -> HostResult:
        if caller in hosts:
            return {**result, "paths": {}, "unprobed": []}
        return {**result, "paths": {h: p for h, p in result["paths"].items() if h not in hosts}}

    return {host: kept(host, each) for host, each in results.items()} if hosts else results


def hosts_by_address(results: Results) -> dict[str, str]:
    return sole_owners(
        (address, host)
        for host, each in results.items()
        for address in (each["diagnosis"]["hosts"] if each["diagnosis"] else each["addresses"])
    )


def own_findings(host: str, result: HostResult, *, answers_a_peer: bool) -> list[Finding]:
    if result["diagnosis"]:
        return [Finding.unpacked(each, host) for each in result["diagnosis"]["findings"]]
    evidence = {"error": printable(result["error"])}
    if not result["is_unreachable"]:
        summary = f"The health module did not run here: {evidence['error']}"
        return [Finding("check_failed", CRITICAL, summary, evidence, host=host)]
    summary = "Ansible cannot reach this host, so nothing on it was checked."
    fix = (
        "HTCondor there answers its peers, so leave its jobs alone. Check its SSH."
        if answers_a_peer
        else "Check that it is up and takes SSH: it may still run jobs. Only if it has gone for"
        " good, run retire.yml for a worker, and take it out of the inventory."
    )
    stops = () if answers_a_peer else EVERYTHING
    return [Finding("host_unreachable", CRITICAL, summary, evidence, fix, stops=stops, host=host)]
