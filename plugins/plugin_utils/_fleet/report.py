"""Joins the hosts' results into the pool's report, which is what pool-health.json holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ...module_utils._pool_health.findings import (
    CRITICAL,
    HEALTHY,
    RANK,
    UNKNOWN,
    WARNING,
    Finding,
    status_of,
)
from ...module_utils._pool_health.logs.tally import printable
from ...module_utils._probe.prober import ANSWERED, CLOSED, DROPPED, REFUSED, SILENT
from ...module_utils._text import counted
from .._paths import BEHIND_CCB, Path
from .._pool import KINDS, Members, all_hosts, servers_of

Report = dict[str, Any]
Results = tuple[Mapping[str, Any], Mapping[str, Any]]  # of a host's diagnosis, and of its probes
FORMAT = 1
HOST_RESULT, PATHS_RESULT = "__pool_health_host", "__pool_health_paths"
_PATH_FIXES = {
    DROPPED: "If the called host is up, a firewall drops the caller. Check that poolnet_addresses"
    " has every address of both, and run site.yml; flows.yml lists the flows for other firewalls.",
    REFUSED: "Start HTCondor on the called host. If it runs, a firewall rejects the caller: check"
    " poolnet_addresses, and run site.yml.",
    CLOSED: "The network is sound. See the findings of the called host.",
    SILENT: "The network is sound. See the findings of the called host.",
}


def build_report(members: Members, results: Mapping[str, Results], now: float) -> Report:
    of_kind = {kind: set(members[kind]) for kind in KINDS}
    hosts = {
        host: _host([kind for kind in KINDS if host in of_kind[kind]], *found)
        for host, found in results.items()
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


def _host(kinds: list[str], own: Mapping[str, Any], probed: Mapping[str, Any]) -> dict[str, Any]:
    findings = list(own.get("findings", ()))
    unchecked = [*own.get("unchecked", ()), *probed.get("unchecked", ())]
    if "findings" not in own:
        findings.append(_not_diagnosed(own).as_result())
    elif "paths" not in probed:
        unchecked.append(f"Paths to other hosts: {printable(str(probed.get('msg', 'no result')))}")
    return {
        "kinds": kinds,
        "findings": findings,
        "unchecked": unchecked,
        "headroom": own.get("headroom"),
        "paths": dict(probed.get("paths", {})),
    }


def _not_diagnosed(result: Mapping[str, Any]) -> Finding:
    evidence = {"error": printable(str(result.get("msg", "no result")))}
    if result.get("unreachable"):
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


def _add_path_findings(hosts: dict[str, dict[str, Any]], servers: set[str]) -> None:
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
