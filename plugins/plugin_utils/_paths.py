"""The paths between hosts that a pool needs, and their probes. They are linear in its workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict, cast

from ..module_utils._cedar.sinful import find_sinful
from ..module_utils._ports import split_host_port
from ..module_utils._probe.interface import Probe, Request, Result
from ..module_utils._probe.prober import ANSWERED
from ._node_action import ModuleError, NodeAction, OldPythonError
from ._pool import Members, servers_of
from ._variables import InputError

BEHIND_CCB, NO_SHARED_FAMILY = "ccb", "ip_version"
Path = dict[str, str]  # its outcome, and unless that is good the address and the meaning
_KINDS = {"schedd": "submit", "collector": "central_manager"}


class Callee(NamedTuple):
    host: str
    daemon: str
    advertised: Mapping[str, str]  # the address of each of its daemons, if it could be asked


class Probed(TypedDict):
    paths: dict[str, Path]  # by the host that was called
    unchecked: list[str]


def server_daemons(members: Members) -> dict[str, str]:
    """The daemon that every host calls on each submit node and central manager."""
    return {host: daemon for daemon, kind in _KINDS.items() for host in members[kind]}


def needed_paths(caller: str, members: Members) -> list[tuple[str, str]]:
    """Each host that `caller` must reach, and the daemon to ask for there."""
    daemons = dict.fromkeys(members["worker"], "startd") if caller in servers_of(members) else {}
    daemons |= server_daemons(members)
    return [(host, daemon) for host, daemon in daemons.items() if host != caller]


class PathAction(NodeAction):
    full_size = False

    def handoff(
        self, condor_config: str | None, peers: Sequence[str] = (), *, collectors: bool = False
    ) -> Result:
        """A probe that gets no answer fails the module, but is a result here."""
        request = Request(
            condor_config=condor_config,
            peers=list(peers),
            endpoints=[],
            collectors=collectors,
            full_size=self.full_size,
            timeout=self.given.pool_smoke_timeout,
        )
        try:
            return {**self.call("handoff", request, Result), "failed": False}
        except OldPythonError:
            raise
        except ModuleError as error:
            nothing = Result(failed=True, msg=str(error), probes=[], collectors=[], unchecked=[])
            return cast("Result", nothing | error.result)

    def probe(self, callees: Sequence[Callee], condor_config: str | None) -> Probed:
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
            return Probed(paths={}, unchecked=unchecked)
        found = self.handoff(condor_config, list(addresses.values()))
        paths = outcomes(addresses, found["probes"])
        if not paths:
            return Probed(paths={}, unchecked=[f"Paths to other hosts: {found['msg']}"])
        if missed := [host for host in addresses if host not in paths]:
            unchecked.append(
                f"Paths to other hosts: {len(missed):,} not probed, such as that to {missed[0]}."
                " A higher pool_smoke_timeout gives more time."
            )
        return Probed(paths=paths, unchecked=unchecked)


def outcomes(addresses: Mapping[str, str], probes: Sequence[Probe]) -> dict[str, Path]:
    """For each host, the worst of the handoff module's probes of it."""
    worst: dict[str, Probe] = {}
    for probe in sorted(probes, key=lambda each: each["outcome"] != ANSWERED):
        worst[probe["advertised"]] = worst[split_host_port(probe["address"])[0]] = probe
    paths = {}
    for host, address in addresses.items():
        if found := worst.get(address):
            paths[host] = {"outcome": found["outcome"]}
            if found["outcome"] != ANSWERED:
                paths[host] |= {"address": found["address"], "meaning": found["meaning"]}
        elif (sinful := find_sinful(address)) and sinful.is_behind_ccb:
            paths[host] = {"outcome": BEHIND_CCB}
    return paths
