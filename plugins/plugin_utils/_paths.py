"""The paths between hosts that a pool needs, and their probes. They are linear in its workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..module_utils._cedar.sinful import find_sinful
from ..module_utils._ports import split_host_port
from ..module_utils._probe.prober import ANSWERED
from ._action import Result
from ._node_action import NodeAction
from ._pool import Members, servers_of
from ._variables import InputError

BEHIND_CCB = "ccb"
Path = dict[str, str]
_KINDS = {"schedd": "submit", "collector": "central_manager"}


class Callee(NamedTuple):
    host: str
    daemon: str
    advertised: Mapping[str, str]  # the address of each of its daemons, if it could be asked


def server_daemons(members: Members) -> dict[str, str]:
    """The daemon that every host calls on each submit node and central manager."""
    return {host: daemon for daemon, kind in _KINDS.items() for host in members[kind]}


def needed_paths(caller: str, members: Members) -> list[tuple[str, str]]:
    """Each host that `caller` must reach, and the daemon to ask for there."""
    daemons = dict.fromkeys(members["worker"], "startd") if caller in servers_of(members) else {}
    daemons |= server_daemons(members)
    return [(host, daemon) for host, daemon in daemons.items() if host != caller]


class PathAction(NodeAction):
    def probe(self, callees: Sequence[Callee]) -> Result:
        """The `paths` from the node to these hosts, and what is `unchecked`."""
        addresses, unchecked = {}, []
        for host, daemon, advertised in callees:
            if address := advertised.get(daemon) or advertised.get("master"):
                addresses[host] = address
            elif daemon in _KINDS:  # A worker with no address is reported for that.
                try:
                    addresses[host] = self.pool.addresses(_KINDS[daemon])[host][0].partition("/")[0]
                except InputError:
                    unchecked.append(f"The path to {host}: set poolnet_addresses on every host.")
        if not addresses:
            return {"paths": {}, "unchecked": unchecked}
        timeout = self.variables["pool_smoke_timeout"]
        result = self.on_node("handoff", peers=list(addresses.values()), timeout=timeout)
        if "probes" not in result:
            return {"paths": {}, "unchecked": [f"Paths to other hosts: {result.get('msg')}"]}
        paths = outcomes(addresses, result["probes"])
        if missed := [host for host in addresses if host not in paths]:
            unchecked.append(
                f"Paths to other hosts: {len(missed):,} not probed, such as that to {missed[0]}."
                " A higher pool_smoke_timeout gives more time."
            )
        return {"paths": paths, "unchecked": unchecked}


def outcomes(addresses: Mapping[str, str], probes: Sequence[Mapping[str, Any]]) -> dict[str, Path]:
    """For each host, the worst of the handoff module's probes of it."""
    worst: dict[str, Mapping[str, Any]] = {}
    for probe in sorted(probes, key=lambda each: each["outcome"] != ANSWERED):
        worst[probe["advertised"]] = worst[split_host_port(probe["address"])[0]] = probe
    paths = {}
    for host, address in addresses.items():
        if found := worst.get(address):
            said = (
                ("outcome",) if found["outcome"] == ANSWERED else ("outcome", "address", "meaning")
            )
            paths[host] = {key: found[key] for key in said}
        elif (sinful := find_sinful(address)) and sinful.is_behind_ccb:
            paths[host] = {"outcome": BEHIND_CCB}
    return paths
