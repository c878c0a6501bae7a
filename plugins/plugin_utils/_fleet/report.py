"""Joins the hosts' results into the pool's report, which is what pool-health.json holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple, TypedDict

from ...module_utils._pool_health.findings import (
    CRITICAL,
    HEALTHY,
    RANK,
    UNKNOWN,
    WARNING,
    Finding,
    status_of,
)
from ...module_utils._pool_health.interface import FindingResult, Headroom, HealthResult, Status
from ...module_utils._probe.prober import ANSWERED, CLOSED, DROPPED, REFUSED, SILENT
from ...module_utils._text import counted, printable
from .._paths import BEHIND_CCB, Path, Probed
from .._pool import KINDS, Members, all_hosts, servers_of

FORMAT = 1
_PATH_FIXES = {
    DROPPED: "If the called host is up, a firewall drops the caller. Check that poolnet_addresses"
    " has every address of both, and run site.yml; flows.yml lists the flows for other firewalls.",
    REFUSED: "Start HTCondor on the called host. If it runs, a firewall rejects the caller: check"
    " poolnet_addresses, and run site.yml.",
    CLOSED: "The network is sound. See the findings of the called host.",
    SILENT: "The network is sound. See the findings of the called host.",
}


class Diagnosis(TypedDict):
    health: HealthResult | None
    msg: str  # why there is none


class HostResults(NamedTuple):
    diagnosis: Diagnosis
    probed: Probed
    is_unreachable: bool = False


class HostReport(TypedDict):
    kinds: list[str]
    findings: list[FindingResult]
    unchecked: list[str]
    headroom: Headroom | None
    paths: dict[str, Path]
    status: Status


class Report(TypedDict):
    format: int
    generated: str
    status: Status
    counts: dict[str, int]
    left_out: int
    servers: list[str]
    hosts: dict[str, HostReport]


def as_diagnosis(registered: Mapping[str, Any]) -> Diagnosis:
    """Where our action did not finish, Ansible has registered a result of its own."""
    return Diagnosis(health=registered.get("health"), msg=registered.get("msg", "no result"))


def host_results(own: Mapping[str, Any], paths: Mapping[str, Any]) -> HostResults:
    why = f"Paths to other hosts: {printable(paths.get('msg', 'no result'))}"
    probed = Probed(paths=paths.get("paths", {}), unchecked=paths.get("unchecked", [why]))
    return HostResults(as_diagnosis(own), probed, own.get("unreachable", False))


def build_report(members: Members, results: Mapping[str, HostResults], now: float) -> Report:
    of_kind = {kind: set(members[kind]) for kind in KINDS}
    hosts = {
        host: _host([kind for kind in KINDS if host in of_kind[kind]], results[host])
        for host in all_hosts(members)
        if host in results
    }
    _add_path_findings(hosts, set(servers_of(members)))
    for entry in hosts.values():
        entry["findings"].sort(key=lambda each: -RANK[each["severity"]])
        severities = (each["severity"] for each in entry["findings"])
        entry["status"] = status_of(severities, complete=not entry["unchecked"])
    statuses = Counter(entry["status"] for entry in hosts.values())
    return {
        "format": FORMAT,
        "generated": datetime.fromtimestamp(now).astimezone().isoformat(timespec="seconds"),
        "status": status_of(statuses, complete=bool(hosts)),
        "counts": {status: statuses[status] for status in (CRITICAL, WARNING, UNKNOWN, HEALTHY)},
        "left_out": len(all_hosts(members)) - len(hosts),
        "servers": servers_of(members),
        "hosts": hosts,
    }


def _host(kinds: list[str], results: HostResults) -> HostReport:
    health, probed = results.diagnosis["health"], results.probed
    return HostReport(
        kinds=kinds,
        findings=list(health["findings"]) if health else [_not_diagnosed(results).as_result()],
        unchecked=health["unchecked"] + probed["unchecked"] if health else [],
        headroom=health["headroom"] if health else None,
        paths=probed["paths"],
        status=UNKNOWN,  # until its paths are judged
    )


def _not_diagnosed(results: HostResults) -> Finding:
    evidence = {"error": printable(results.diagnosis["msg"])}
    if results.is_unreachable:
        return Finding(
            "host_unreachable",
            CRITICAL,
            "Ansible cannot reach this host, so nothing on it was checked.",
            evidence,
            "Check that it is up and takes SSH. If it has gone for good, take it out of the"
            " inventory.",
        )
    return Finding(
        "check_failed",
        CRITICAL,
        f"The health module did not run here: {evidence['error']}",
        evidence,
        "It needs Python 3.9 or later, and root through become.",
    )


def _add_path_findings(hosts: dict[str, HostReport], servers: set[str]) -> None:
    """A path between a worker and a server counts against the worker, so that like ones group."""
    broken: dict[tuple[str, str], list[Path]] = {}
    for caller, entry in hosts.items():
        for callee, path in entry["paths"].items():
            if path["outcome"] not in {ANSWERED, BEHIND_CCB}:
                owner = caller if callee in servers or callee not in hosts else callee
                described = {"from": caller, "to": callee, **path}
                broken.setdefault((owner, path["outcome"]), []).append(described)
    for (owner, outcome), paths in broken.items():
        first = paths[0]
        summary = f"{first['from']} cannot reach {first['to']} at {first['address']}."
        summary += f" {first['meaning']}"
        summary += f" The same on {counted(len(paths) - 1, 'more path')}." if paths[1:] else ""
        evidence = {"paths": [f"{p['from']} to {p['to']} at {p['address']}" for p in paths[:10]]}
        finding = Finding("path_broken", CRITICAL, summary, evidence, _PATH_FIXES[outcome])
        hosts[owner]["findings"].append(finding.as_result())
