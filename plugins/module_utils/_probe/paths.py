"""Probes the paths from this host to others, and gives one outcome for each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._cedar.sinful import find_sinful
from .._condor.config import ConfigError
from .._condor.environment import follow_master
from .._node.errors import NodeError
from .._ports import split_host_port
from .interface import BEHIND_CCB, Path, PathsRequest, Probe, Probed, Request, Result
from .prober import ANSWERED
from .report import check_handoffs


def probe_paths(asked: PathsRequest) -> Probed:
    """A probe that gets no answer is a result here, and so is an HTCondor that does not run."""
    result = Probed(own=None, paths={}, unchecked=[])
    if asked["own"]:
        found = _handoff(asked, [])
        result["own"] = {
            "problem": found["msg"] if found["failed"] else "",
            "collectors": [each["outcome"] for each in found["collectors"]],
            "daemons": {each["daemon"]: each["advertised"] for each in found["probes"]},
            "unchecked": found["unchecked"],
        }
        if found["failed"]:
            return result
    if addresses := asked["addresses"]:
        found = _handoff(asked, list(addresses.values()))
        result["paths"] = outcomes(addresses, found["probes"])
        if not result["paths"]:
            result["unchecked"].append(found["msg"])
        elif missed := [host for host in addresses if host not in result["paths"]]:
            result["unchecked"].append(
                f"{len(missed):,} not probed, such as that to {missed[0]}. A higher"
                " pool_smoke_timeout gives more time."
            )
    return result


def _handoff(asked: PathsRequest, peers: list[str]) -> Result:
    request = Request(
        condor_config=asked["condor_config"],
        peers=peers,
        endpoints=[],
        collectors=asked["collectors"] and not peers,
        full_size=asked["full_size"],
        timeout=asked["timeout"],
    )
    try:
        follow_master(asked["condor_config"])
        return check_handoffs(request)
    except (NodeError, ConfigError) as error:
        return Result(failed=True, msg=str(error), probes=[], collectors=[], unchecked=[])


def outcomes(addresses: Mapping[str, str], probes: Sequence[Probe]) -> dict[str, Path]:
    """For each host, the worst of its probes."""
    worst: dict[str, Probe] = {}
    for probe in sorted(probes, key=lambda each: each["outcome"] != ANSWERED):
        for name in (probe["advertised"], probe["address"], split_host_port(probe["address"])[0]):
            worst[name] = probe
    paths = {}
    for host, address in addresses.items():
        if found := worst.get(address):
            paths[host] = {"outcome": found["outcome"]}
            if found["outcome"] != ANSWERED:
                paths[host] |= {"address": found["address"], "meaning": found["meaning"]}
        elif (sinful := find_sinful(address)) and sinful.is_behind_ccb:
            paths[host] = {"outcome": BEHIND_CCB}
    return paths
