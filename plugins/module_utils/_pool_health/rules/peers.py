"""Peers that do not answer, and receivers that do not read."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._node.sockets import ESTABLISHED
from ..._text import counted
from ..evidence import Evidence
from ..findings import CRITICAL, WARNING, Finding
from ..host.tcp import SYN_SENT
from ..host.watch import Stall
from ..logs.tally import OTHERS, Sighting, describe

_MAX_LISTED = 10
_MAX_NAMED = 3
_UNANSWERED_SYNS = 2
_COSTLY_SECONDS = 60


@dataclass
class Peer:
    lines: list[Sighting] = field(default_factory=list)
    dialling: set[str] = field(default_factory=set)  # the daemons that wait for it now

    @property
    def schedd_seconds(self) -> int:
        return sum(each.amount for each in self.lines if "sched" in each.log.lower())


def unanswering_peers(evidence: Evidence) -> dict[str, Peer]:
    peers: dict[str, Peer] = {}
    for line in evidence.seen("timed_out", "no_route"):
        peers.setdefault(_normal(line.subject), Peer()).lines.append(line)
    for each in evidence.connections:
        is_unanswered = each.state == SYN_SENT and each.retries >= _UNANSWERED_SYNS
        if is_unanswered and (daemon := evidence.daemon_with(each)):
            peers.setdefault(each.remote.host, Peer()).dialling.add(daemon)
    return peers


def peer_unreachable(evidence: Evidence) -> Iterator[Finding]:
    heard: dict[str, float] = {}
    listening = {each.local.port for each in evidence.connections if each.is_listening}
    for each in evidence.connections:
        # Only a call of ours proves the way out: a peer behind a firewall can still call us.
        if each.state == ESTABLISHED and each.bytes_received and each.local.port not in listening:
            moment = evidence.now - each.silent_seconds
            heard[each.remote.host] = max(moment, heard.get(each.remote.host, 0))
    peers = unanswering_peers(evidence)
    lost = {
        host: peer
        for host, peer in peers.items()
        if peer.dialling or any(heard.get(host, 0) <= (line.last or 0) for line in peer.lines)
    }
    if peers:
        yield _unreachable(lost or peers, evidence.listed)._replace(passed=not lost)


def _unreachable(peers: dict[str, Peer], listed: dict[str, str] | None) -> Finding:
    hosts = sorted(peers, key=lambda host: (host == OTHERS, -peers[host].schedd_seconds, host))
    named = [host for host in hosts if host != OTHERS]
    seconds = sum(peer.schedd_seconds for peer in peers.values())
    how_many = ("Over " if OTHERS in peers else "") + counted(len(named), "peer")
    summary = f"{how_many} did not answer connections: {', '.join(named[:_MAX_NAMED])}"
    summary += " and more." if named[_MAX_NAMED:] else "."
    if seconds:
        summary += f" The schedd waited {seconds:,} s for them; while it blocks, so does condor_q."
    if listed is not None:
        summary += f" The collector still lists {sum(host in listed for host in named)} of them."
    facts = {
        "peer_count": len(named),
        "schedd_seconds": seconds,
        "peers": [
            {
                "address": host,
                "failures": sum(each.count for each in peers[host].lines),
                "schedd_seconds": peers[host].schedd_seconds,
                "dialling_now": sorted(peers[host].dialling),
                "listed_by_collector": None if listed is None else host in listed,
                "machine": (listed or {}).get(host, ""),
            }
            for host in named[:_MAX_LISTED]
        ],
        **describe(line for peer in peers.values() for line in peer.lines),
    }
    return Finding(
        "peer_unreachable",
        CRITICAL if seconds >= _COSTLY_SECONDS else WARNING,
        summary,
        facts,
        "If they should be up, open the pool's port to this host (site.yml does). If they were"
        " deleted, run `condor_off -peaceful` on a worker before it goes, expire ads sooner"
        " (CLASSAD_LIFETIME = 180 with UPDATE_INTERVAL = 30), and have the network reject packets"
        " for them, not drop them.",
    )


def _normal(host: str) -> str:
    try:
        return str(ipaddress.ip_address(host.strip("[]")))
    except ValueError:
        return host


def receiver_stalled(evidence: Evidence) -> Iterator[Finding]:
    here = [each for each in evidence.stalls if each.is_receiver]
    ends_here = {each.connection[:2] for each in here}
    away = [
        each
        for each in evidence.stalls
        if not each.is_receiver and (each.connection.remote, each.connection.local) not in ends_here
    ]
    for stalls in filter(None, (here, away)):
        streams = [_stream(each, evidence) for each in stalls[:_MAX_LISTED]]
        first, (local, remote) = streams[0], stalls[0].connection[:2]
        who = f"{first['process']} (pid {first['pid']})" if first["pid"] else "A process"
        who += ", part of a job," if first["in_job"] else ""
        if stalls is here:
            summary = (
                f"{who} is not reading what {remote} sends to {local}:"
                f" {first['bytes_waiting']:,} bytes wait in its full buffer."
            )
        else:
            summary = (
                f"{who} cannot send from {local}, since the receiver at {remote} is not reading:"
                f" it advertises a zero window, and {first['bytes_waiting']:,} bytes wait."
            )
        summary += " This is not loss on the network."
        summary += f" {len(stalls)} connections are held up so." if stalls[1:] else ""
        yield Finding(
            "receiver_stalled",
            WARNING,
            summary,
            {"connection_count": len(stalls), "connections": streams},
            "No setting cures this. On the receiving host, find why the program does not read: it"
            " may be suspended, swapping, or waiting for a disk or a lock.",
        )


def _stream(stall: Stall, evidence: Evidence) -> dict[str, Any]:
    connection = stall.connection
    owner = evidence.owners.get(connection.inode)
    return {
        "end": "receiver" if stall.is_receiver else "sender",
        "process": owner.name if owner else "",
        "pid": owner.pid if owner else None,
        "in_job": bool(owner and owner.is_job),
        "local": str(connection.local),
        "remote": str(connection.remote),
        "bytes_waiting": connection.unread if stall.is_receiver else connection.unsent,
        "bytes_moved": stall.bytes_moved,
        "seconds_watched": stall.seconds,
        "segments_sent": connection.segments_sent,
        "retransmissions": connection.retransmissions,
    }
