"""The one model of who may open connections to whom. The rules and the export both come from it."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._pool_firewall.interface import COLLECTOR_PORT, POOL_PORT
from .pool import Pool
from .variables import Variables

# Workers do not call one another, so a worker's rules do not grow with the pool.
_CALLERS = {
    "central_manager": ("central_manager", "submit", "worker"),
    "submit": ("central_manager", "submit", "worker"),
    "worker": ("central_manager", "submit"),
}
OUTSIDE = {"submit": "pool_firewall_submit_networks", "worker": "pool_firewall_worker_networks"}
_TRUSTED, _MONITOR = "trusted", "monitor"


class Flow(NamedTuple):
    purpose: str
    protocol: str
    ports: str
    peers: str  # the name of the set


class Admission(NamedTuple):
    """What one host admits."""

    flows: list[Flow]
    sets: dict[str, dict[str, list[str]]]  # for each set, the networks of each kind of caller


def admission(variables: Variables, kinds: list[str], pool: Pool) -> Admission:
    flows = [Flow("HTCondor's shared port", "tcp", POOL_PORT, "pool")]

    def add(purpose: str, ranges: list[str], peers: str) -> None:
        flows.extend(Flow(purpose, "tcp", ports, peers) for ports in ranges)

    add("IN_LOWPORT to IN_HIGHPORT", variables.pool_firewall_inbound_ports, "pool")
    if "worker" in kinds:
        add("MPI between workers", variables.pool_firewall_mpi_ports, "workers")
    if "central_manager" in kinds:
        add("High availability", variables.pool_firewall_ha_ports, "managers")
        if variables.pool_firewall_collector_udp:
            flows.append(Flow("Collector updates over UDP", "udp", POOL_PORT, "pool"))
    monitors = _monitors(variables, pool) if "central_manager" in kinds else []
    add("Queries to the collector", [COLLECTOR_PORT] if monitors else [], "monitors")
    if monitors and variables.pool_firewall_collector_udp:
        flows.append(Flow("Collector updates over UDP", "udp", COLLECTOR_PORT, "monitors"))
    callers = {
        "pool": [*dict.fromkeys(each for kind in kinds for each in _CALLERS[kind]), _TRUSTED],
        "workers": ["worker"],
        "managers": ["central_manager"],
        "monitors": [_MONITOR],
    }

    def networks(caller: str) -> list[str]:
        if caller == _MONITOR:
            return monitors
        if caller == _TRUSTED:
            return pool.networks_in(variables, "poolnet_trusted_networks")
        outside = pool.networks_in(variables, OUTSIDE[caller]) if caller in OUTSIDE else []
        return pool.networks(caller) + outside if outside else pool.networks(caller)

    used = dict.fromkeys(flow.peers for flow in flows)
    sets = {name: {caller: networks(caller) for caller in callers[name]} for name in used}
    return Admission(flows, sets)


def outsiders_variables(kinds: list[str]) -> list[str]:
    """Those that name networks beside the inventory's which such a host admits to its pool port."""
    callers = {each for kind in kinds for each in _CALLERS[kind]}
    return [*(OUTSIDE[each] for each in OUTSIDE if each in callers), "poolnet_trusted_networks"]


def _monitors(variables: Variables, pool: Pool) -> list[str]:
    """Those that this run names, and any that a members file names for the host."""
    sources = [variables]
    if variables.poolnet_members_file and variables.host in pool.members["central_manager"]:
        sources.append(pool.variables_of(variables.host))
    named = (pool.networks_in(each, "poolnet_monitor_networks") for each in sources)
    return list(dict.fromkeys(network for networks in named for network in networks))
