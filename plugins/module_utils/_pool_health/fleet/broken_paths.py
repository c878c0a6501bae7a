"""Turns the paths that failed into findings, each on the host where the fault most likely is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..._ports import split_host_port
from ..._probe.interface import BEHIND_CCB, NO_SHARED_FAMILY, Path
from ..._probe.prober import ANSWERED, CLOSED, DROPPED, MTU, REFUSED, SILENT
from ..._text import counted
from ..findings import CRITICAL, RESTART, Finding
from ..rules.addresses import INTERFACE_FIX
from .probes import OTHER_NETWORK
from .results import EVERYTHING, Results, diagnoses_in

PATH_FIXES = {
    DROPPED: "If the called host is up, a firewall drops the caller. Check that poolnet_addresses"
    " has every address of both, and run site.yml; flows.yml lists the flows for other firewalls.",
    REFUSED: "Start HTCondor on the called host. If it runs, a firewall rejects the caller: check"
    " poolnet_addresses, and run site.yml.",
    CLOSED: "The network is sound. See the findings of the called host.",
    SILENT: "The network is sound. See the findings of the called host.",
    OTHER_NETWORK: "Give the caller that PRIVATE_NETWORK_NAME, and run condor_reconfig there.",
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
        for callee, path in each["paths"].items()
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


def wrong_addresses(broken: list[Broken], results: Results) -> Iterator[Finding]:
    """Hosts that answer, but not at the address that they give out."""
    known = diagnoses_in(results)
    for host, each in {b.callee: b for b in broken if "answers_at" in b.path}.items():
        advertised = split_host_port(each.path["address"])[0]
        summary = (
            f"This host advertises {advertised}, where {each.caller} cannot reach it, though it"
            f" answers at {each.path['answers_at']}. {known[host]['chosen_by'].get(advertised, '')}"
        )
        evidence = {"advertised": advertised, **each.path}
        yield Finding(
            "address_unusable",
            CRITICAL,
            summary.strip(),
            evidence,
            INTERFACE_FIX,
            stops=EVERYTHING,
            host=host,
        )


def path_finding(host: str, paths: list[Broken]) -> Finding:
    """Of paths with one outcome."""
    first = paths[0]
    outcome = first.path["outcome"]
    summary = f"{first.caller} cannot reach {first.callee} at {first.path['address']}."
    summary += f" {first.path['meaning']}"
    summary += f" The same on {counted(len(paths) - 1, 'more path')}." if paths[1:] else ""
    evidence = {"paths": [f"{p.caller} to {p.callee} at {p.path['address']}" for p in paths[:10]]}
    others = {end for each in paths for end in (each.caller, each.callee)} - {host}
    id_, fix = ("path_mtu", "") if outcome == MTU else ("path_broken", PATH_FIXES[outcome])
    return Finding(id_, CRITICAL, summary, evidence, fix, peers=sorted(others), host=host)
