"""Tells the pool's own hosts from strangers among the callers that our rules refuse."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TypedDict

from ..._members import Members
from ..._text import name_a_few
from ..catalogue import CATALOGUE
from ..findings import WARNING, Finding
from ..host.callers import describe_call
from .results import HostResult, Results, diagnoses_in
from .rollout import UNFINISHED

MEMBER_REFUSED = "member_refused"
_MAX_EVIDENCE = 10


class ReportedCaller(TypedDict):
    address: str
    port: int
    protocol: str
    calls: int
    seconds_ago: int
    is_refused: bool  # false while the rules only observe
    host: str  # of the inventory; empty for a stranger
    to_admit: str


def monitors(members: Members, results: Results) -> set[str]:
    """The addresses that are on record at central managers alone."""
    managers = set(members["central_manager"])
    called: dict[str, set[str]] = {}
    for host, diagnosis in diagnoses_in(results).items():
        for each in diagnosis["callers"]["listed"] if diagnosis["callers"] else ():
            called.setdefault(each["address"], set()).add(host)
    return {address for address, hosts in called.items() if hosts <= managers}


def reported_callers(
    result: HostResult, host_at: Mapping[str, str], monitors: Collection[str]
) -> list[ReportedCaller]:
    if not (callers := result["diagnosis"]["callers"] if result["diagnosis"] else None):
        return []
    reported = []
    for each in callers["listed"]:
        address, host = each["address"], host_at.get(each["address"], "")
        strangers = (
            "poolnet_monitor_networks" if address in monitors else "poolnet_trusted_networks"
        )
        variable = "poolnet_addresses" if host else strangers
        to_admit = f'{variable}: [..., "{address}"]' if each["can_be_trusted"] else ""
        reported.append(
            ReportedCaller(
                address=address,
                port=each["port"],
                protocol=each["protocol"],
                calls=each["calls"],
                seconds_ago=each["seconds_ago"],
                is_refused=callers["is_enforced"],
                host=host,
                to_admit="site.yml" if address in result["lacks"]["callers"] else to_admit,
            )
        )
    return reported


def refused_members(results: Results, host_at: Mapping[str, str]) -> Iterator[Finding]:
    for host, diagnosis in diagnoses_in(results).items():
        if (callers := diagnosis["callers"]) is None:
            continue
        members = [e for e in callers["listed"] if e["is_recent"] and e["address"] in host_at]
        if not members:
            continue
        told = [f"{host_at[each['address']]} from {describe_call(each)}" for each in members]
        verb = "refuse" if callers["is_enforced"] else "would refuse"
        summary = f"Our firewall rules here {verb} a host of the pool: {name_a_few(told, 3, '; ')}."
        evidence = {"callers": told[:_MAX_EVIDENCE]}
        peers = list(dict.fromkeys(each["address"] for each in members))
        is_in_inventory = set(peers) <= set(results[host]["lacks"]["callers"])
        fix = CATALOGUE[UNFINISHED].fix if is_in_inventory else ""
        found = Finding(MEMBER_REFUSED, WARNING, summary, evidence, fix, peers=peers, host=host)
        found.stops = found.stopping() if callers["is_enforced"] else ()
        yield found
