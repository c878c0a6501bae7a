"""Stops a change that would cut off part of a live pool."""

from __future__ import annotations

from collections.abc import Collection

from .._condor.collector import query
from .._node.changes import Changes
from .._node.errors import NodeError
from .._node.sockets import ESTABLISHED, LISTENING, tcp_sockets
from .._text import name_a_few
from .rules import Rules

Caller = tuple[str, int]  # an address, and the port of ours that it needs


def connected_peers() -> dict[Caller, str]:
    listening = {each.local.port for each in tcp_sockets(LISTENING)}
    connections = list(tcp_sockets(ESTABLISHED))
    own = {each.local.host for each in connections}
    return {
        (remote.host, local.port): f"connected to port {local.port} now"
        for local, remote in connections
        if local.port in listening and remote.host not in own and not remote.is_loopback
    }


def advertised_peers(kinds: Collection[str], port: int, changes: Changes) -> dict[Caller, str]:
    """Every address of every node that calls this kind of node: HTCondor may use any of them."""
    callers = ("schedd", "negotiator") if set(kinds) == {"worker"} else ("master",)
    try:
        ads = [ad for kind in callers for ad in query(kind)]
    except NodeError as error:
        changes.notes.append(f"The addresses that the pool advertises were not checked: {error}")
        return {}
    return {
        (address.host, port): f"advertised by {ad.machine}"
        for ad in ads
        if not ad.address.is_behind_ccb  # Its calls come from a NAT's address.
        for address in ad.address.addresses
        if not address.is_loopback
    }


def require_nobody_cut_off(peers: dict[Caller, str], rules: Rules, before: Rules | None) -> None:
    admits, admitted = rules.gate(), before and before.gate()
    cut_off = [
        f"{caller[0]} ({evidence})"
        for caller, evidence in sorted(peers.items())
        if not admits(*caller) and (not admitted or admitted(*caller))
    ]
    if cut_off:
        raise NodeError(
            f"The new rules would shut out {name_a_few(cut_off, 10)}, so none"
            " was changed. To admit an address, add it to its host's poolnet_addresses or to"
            " poolnet_trusted_networks. To take a worker out, keep it in the inventory and run"
            " retire.yml. To shut out whoever is not named, set pool_firewall_allow_cut_off=true."
        )
