"""Stops a change that would cut off part of a live pool."""

from __future__ import annotations

from collections.abc import Collection

from .._condor.collector import query
from .._node.changes import Changes
from .._node.errors import NodeError
from .._node.sockets import ESTABLISHED, LISTENING, tcp_sockets
from .._text import counted, name_a_few
from .record import read_record
from .rules import Caller, Rules, among

_DAY = 86400
# Of a node's peers: so many, and either that share or that many.
_FEW, _LARGE_SHARE, _VERY_MANY = 3, 1 / 3, 100


def connected_peers() -> dict[Caller, str]:
    listening = {each.local.port for each in tcp_sockets(LISTENING)}
    connections = list(tcp_sockets(ESTABLISHED))
    own = {each.local.host for each in connections}
    return {
        Caller(remote.host, local.port): f"connected to port {local.port} now"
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
        Caller(address.host, port): f"advertised by {ad.machine}"
        for ad in ads
        if not ad.address.is_behind_ccb  # Its calls come from a NAT's address.
        for address in ad.address.addresses
        if not address.is_loopback
    }


def recorded_callers(observed: Rules, changes: Changes) -> dict[Caller, str]:
    """Those that got in while we only watched."""
    record = read_record(observed)
    if record is None or record.age < _DAY:
        hours = counted(record.age // 3600 if record else 0, "hour")
        changes.notes.append(
            f"The record of callers goes back {hours}, so it may lack one that calls once a day."
        )
    if record and record.is_full:
        changes.notes.append("The record of callers is full, so it lacks the newer ones.")
    return {
        each.caller: f"{counted(each.calls, 'call')} to port {each.caller.port} on record"
        for each in (record.entries if record else ())
        if each.gets_in
    }


def require_nobody_cut_off(
    peers: dict[Caller, str], rules: Rules, before: Rules | None, let_go: Collection[str] = ()
) -> None:
    admits, admitted, is_let_go = rules.gate(), before and before.gate(), among(let_go)
    cut_off = [
        f"{caller.address} ({evidence})"
        for caller, evidence in sorted(peers.items())
        if not admits(caller)
        and (not admitted or admitted(caller))
        and not is_let_go(caller.address)
    ]
    if cut_off:
        raise NodeError(
            f"The new rules would shut out {name_a_few(cut_off, 10)}, so none"
            " was changed. To admit an address, add it to its host's poolnet_addresses or to"
            " poolnet_trusted_networks. To shut it out, add it to pool_firewall_let_go; a worker"
            " leaves through retire.yml. To shut out whoever is not named, set"
            " pool_firewall_allow_cut_off=true."
        )


def require_most_peers_kept(members: list[str], before: Rules, let_go: Collection[str]) -> None:
    """A slice of an inventory, or a broken one, looks like a pool that has shrunk."""
    had, stays = before.sets.get("pool", []), among([*members, *let_go])
    lost = [each for each in had if not stays(each)]
    is_many = len(lost) >= max(_FEW, min(_LARGE_SHARE * len(had), _VERY_MANY))
    if lost and (is_many or not members):
        raise NodeError(
            f"The inventory has lost {len(lost):,} of the {len(had):,} addresses that this host"
            f" admits: {name_a_few(lost, 5)}. If it is a slice of the pool, set"
            " poolnet_members_file. If they are to go, name them in pool_firewall_let_go, or set"
            " pool_firewall_allow_cut_off=true."
        )
