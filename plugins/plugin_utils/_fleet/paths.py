"""The paths between hosts that a pool needs. Their number is linear in its workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ...module_utils._cedar.sinful import find_sinful
from ...module_utils._ports import split_host_port
from ...module_utils._probe.prober import ANSWERED
from .._pool import Members

HOST_RESULT, PATHS_RESULT = "__pool_health_host", "__pool_health_paths"
BEHIND_CCB = "ccb"
Path = dict[str, str]


class Callee(NamedTuple):
    host: str
    address: str  # the one that it advertises, or else the inventory's


def servers_of(members: Members) -> list[str]:
    return list(dict.fromkeys(members["central_manager"] + members["submit"]))


def needed_paths(caller: str, members: Members) -> list[tuple[str, str]]:
    """Each host that `caller` must reach, and the daemon to ask for there."""
    daemons = dict.fromkeys(members["worker"], "startd") if caller in servers_of(members) else {}
    daemons |= dict.fromkeys(members["submit"], "schedd")
    daemons |= dict.fromkeys(members["central_manager"], "collector")
    return [(host, daemon) for host, daemon in daemons.items() if host != caller]


def outcomes(callees: Sequence[Callee], probes: Sequence[Mapping[str, Any]]) -> dict[str, Path]:
    """For each host, the worst of the handoff module's probes of it."""
    worst: dict[str, Mapping[str, Any]] = {}
    for probe in sorted(probes, key=lambda each: each["outcome"] != ANSWERED):
        worst[probe["advertised"]] = worst[split_host_port(probe["address"])[0]] = probe
    paths = {}
    for host, address in callees:
        sinful = find_sinful(address)
        if found := worst.get(address):
            said = (
                ("outcome",) if found["outcome"] == ANSWERED else ("outcome", "address", "meaning")
            )
            paths[host] = {key: found[key] for key in said}
        elif sinful and "CCBID" in sinful.parameters:
            paths[host] = {"outcome": BEHIND_CCB}
    return paths
