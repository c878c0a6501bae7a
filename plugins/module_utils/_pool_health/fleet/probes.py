"""Has one host probe the paths that it needs, and tells a wrong address from a broken path."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..._cedar.sinful import Address, Sinful, find_sinful
from ..._ports import split_host_port
from ..._probe.interface import NO_SHARED_FAMILY, Path, Probed
from ..._probe.prober import ANSWERED, CLOSED, DROPPED, REFUSED
from ..._text import printable
from ..interface import Diagnosis
from ..path_fixes import OTHER_NETWORK

# The daemon to ask for on each host, and what that host's daemons advertise, if it was asked.
Callees = Mapping[str, tuple[str, Mapping[str, str]]]


def probe_needed(
    own: Diagnosis,
    needed: Mapping[str, str],
    diagnoses: Mapping[str, Diagnosis],
    probe: Callable[[Callees], Probed],
) -> Probed:
    callees = {
        host: (daemon, diagnoses[host]["daemons"] if host in diagnoses else {})
        for host, daemon in needed.items()
    }
    probed = probe(callees)
    paths, own_families = probed["paths"], _families(own["daemons"].get("master", ""))
    for host, (daemon, advertised) in callees.items():
        is_guess = daemon == "schedd" and not advertised and not own["is_welcome"]
        if is_guess and paths.get(host, {}).get("outcome") in {CLOSED, REFUSED}:
            del paths[host]
            probed["unchecked"].append(
                f"no collector told this host where {host}'s schedd listens."
            )
        # HTCondor dials a collector by name, and any other daemon as it advertises itself.
        theirs = _families(advertised.get(daemon, "")) if daemon != "collector" else set()
        if own_families and theirs and own_families.isdisjoint(theirs):
            paths[host] = {
                "outcome": NO_SHARED_FAMILY,
                "address": advertised[daemon].partition("?")[0][1:],
                "meaning": "HTCondor uses only IPv4 on one, and only IPv6 on the other.",
            }
    _try_private_networks(paths, callees, probe)
    others = {
        host: other
        for host, path in paths.items()
        if path["outcome"] in {DROPPED, REFUSED, CLOSED} and host in diagnoses
        if (other := _other_address(diagnoses[host], needed[host], path["address"]))
    }
    again = probe({host: ("master", {"master": str(other)}) for host, other in others.items()})
    for host, path in again["paths"].items():
        if path["outcome"] == ANSWERED:
            paths[host]["answers_at"] = others[host].primary.host
    return probed


def _try_private_networks(
    paths: Mapping[str, Path], callees: Callees, probe: Callable[[Callees], Probed]
) -> None:
    """HTCondor calls a PrivAddr only from a host that has the same PRIVATE_NETWORK_NAME."""
    private, networks = {}, {}
    for host, (daemon, advertised) in callees.items():
        sinful, path = find_sinful(advertised.get(daemon, "")), paths.get(host, {})
        if not sinful or path.get("outcome") not in {DROPPED, REFUSED}:
            continue
        if sinful.private_addresses and path["address"] not in map(str, sinful.private_addresses):
            private[host] = Sinful(sinful.private_addresses[0], {"sock": sinful.endpoint})
            networks[host] = printable(sinful.parameters.get("PrivNet", ""))
    asked = {host: ("master", {"master": str(each)}) for host, each in private.items()}
    for host, path in probe(asked)["paths"].items() if asked else ():
        if path["outcome"] == ANSWERED:
            paths[host]["outcome"] = OTHER_NETWORK
            paths[host]["meaning"] = (
                f"It answers at {private[host].primary.host}, where HTCondor calls it only from"
                f" hosts with `PRIVATE_NETWORK_NAME = {networks[host]}`."
            )


def _other_address(callee: Diagnosis, daemon: str, address: str) -> Sinful | None:
    """The same daemon where its collector sees the host, or else at its public address."""
    failed, advertised = split_host_port(address)[0], find_sinful(callee["daemons"].get(daemon, ""))
    if not advertised:
        return None
    for host in (callee["calls_from"], advertised.primary.host):
        # If it advertises both families and one fails, a firewall is the likelier cause.
        is_other_family = host in callee["chosen_by"] and (":" in host) != (":" in failed)
        if host not in {"", failed} and not is_other_family:
            endpoint = {"sock": advertised.endpoint} if advertised.endpoint else {}
            return Sinful(Address(host, advertised.primary.port), endpoint)
    return None


def _families(address: str) -> set[bool]:
    found = find_sinful(address)
    return {each.is_ipv6 for each in found.addresses} if found else set()
