"""Turns the paths that failed into findings, each on the host where the fault most likely is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils._pool_health.findings import CRITICAL, RESTART, Finding
from ...module_utils._pool_health.rules.addresses import INTERFACE_FIX
from ...module_utils._pool_health.rules.membership import MTU_FIX
from ...module_utils._ports import split_host_port
from ...module_utils._probe.prober import ANSWERED, CLOSED, DROPPED, MTU, REFUSED, SILENT
from ...module_utils._text import counted
from .._paths import BEHIND_CCB, NO_SHARED_FAMILY, Path
from .cases import EVERYTHING, Case, Results, facts_in, new_case

_FIXES = {
    DROPPED: "If the called host is up, a firewall drops the caller. Check that poolnet_addresses"
    " has every address of both, and run site.yml; flows.yml lists the flows for other firewalls.",
    REFUSED: "Start HTCondor on the called host. If it runs, a firewall rejects the caller: check"
    " poolnet_addresses, and run site.yml.",
    CLOSED: "The network is sound. See the findings of the called host.",
    SILENT: "The network is sound. See the findings of the called host.",
    MTU: MTU_FIX,
    NO_SHARED_FAMILY: f"Give both one version in ENABLE_IPV4 and ENABLE_IPV6. {RESTART}",
}


class Broken(NamedTuple):
    caller: str
    callee: str
    path: Path
    harmed: str  # of a worker and a server it is the worker, so that like ones group
    blamed: str  # the same, unless nobody reaches the called host


def broken_paths(results: Results, servers: set[str]) -> list[Broken]:
    paths = [
        (caller, callee, path)
        for caller, each in results.items()
        for callee, path in each.probed["paths"].items()
        if path["outcome"] != BEHIND_CCB
    ]
    reached = {callee for _caller, callee, path in paths if path["outcome"] == ANSWERED}
    callers = Counter(callee for _caller, callee, _path in paths)
    broken = []
    for caller, callee, path in paths:
        if path["outcome"] != ANSWERED:
            harmed = caller if callee in servers or callee not in results else callee
            is_shut = callee in results and callee not in reached and callers[callee] > 1
            broken.append(Broken(caller, callee, path, harmed, callee if is_shut else harmed))
    return broken


def wrong_addresses(broken: list[Broken], results: Results) -> Iterator[Case]:
    """Hosts that answer, but not at the address that they give out."""
    known = facts_in(results)
    for host, each in {b.callee: b for b in broken if "answers_at" in b.path}.items():
        advertised = split_host_port(each.path["address"])[0]
        summary = (
            f"This host advertises {advertised}, where {each.caller} cannot reach it, though it"
            f" answers at {each.path['answers_at']}. {known[host]['chosen_by'].get(advertised, '')}"
        )
        evidence = {"advertised": advertised, **each.path}
        finding = Finding("address_unusable", CRITICAL, summary.strip(), evidence, INTERFACE_FIX)
        yield new_case(host, finding, EVERYTHING)


def path_case(host: str, paths: list[Broken]) -> Case:
    """Of paths with one outcome."""
    first = paths[0]
    outcome = first.path["outcome"]
    summary = f"{first.caller} cannot reach {first.callee} at {first.path['address']}."
    summary += f" {first.path['meaning']}"
    summary += f" The same on {counted(len(paths) - 1, 'more path')}." if paths[1:] else ""
    evidence = {"paths": [f"{p.caller} to {p.callee} at {p.path['address']}" for p in paths[:10]]}
    finding = Finding("path_broken", CRITICAL, summary, evidence, _FIXES[outcome])
    return new_case(host, finding._replace(id="path_mtu") if outcome == MTU else finding)
