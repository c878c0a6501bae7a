"""What each host gave for the pool's report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict

from ..._probe.interface import Path
from ..._text import printable
from ..findings import CRITICAL, EVERY_DAEMON, PACKETS, Finding
from ..interface import Diagnosis

EVERYTHING = (EVERY_DAEMON, PACKETS)


class HostResult(TypedDict):
    diagnosis: Diagnosis | None
    asked: list[float]  # the controller's clock, before and after
    error: str  # why there is no diagnosis
    is_unreachable: bool
    addresses: list[str]  # the inventory's, where the host could not tell its own
    paths: dict[str, Path]
    unprobed: list[str]  # why some paths are missing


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
    )


def diagnoses_in(results: Results) -> dict[str, Diagnosis]:
    return {host: its for host, each in results.items() if (its := each["diagnosis"])}


def hosts_by_address(results: Results) -> dict[str, str]:
    owners: dict[str, set[str]] = {}
    for host, its in results.items():
        for address in its["diagnosis"]["hosts"] if its["diagnosis"] else its["addresses"]:
            owners.setdefault(address, set()).add(host)
    # Many hosts may have one private address, such as a container bridge's.
    return {address: min(hosts) for address, hosts in owners.items() if len(hosts) == 1}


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
