"""Streams whose receiver does not read."""

from __future__ import annotations

from collections.abc import Iterator

from ..evidence import Evidence, Owner
from ..findings import INFO, WARNING, Finding
from ..host.watch import Stall

_MAX_LISTED = 10


def receiver_stalled(evidence: Evidence) -> Iterator[Finding]:
    ours = [each for each in evidence.stalls if _is_the_pools(_owner(each, evidence))]
    stalls = ours or evidence.stalls
    here = [each for each in stalls if each.is_receiver]
    ends_here = {each.connection[:2] for each in here}
    away = [
        each
        for each in stalls
        if not each.is_receiver and (each.connection.remote, each.connection.local) not in ends_here
    ]
    for group in filter(None, (here, away)):
        summary = _summary(group[0], _owner(group[0], evidence))
        summary += f" {len(group)} connections are held up in this way." if group[1:] else ""
        summary += "" if ours else " It is not known to be one of the pool's daemons or jobs."
        streams = [_stream(each, _owner(each, evidence)) for each in group[:_MAX_LISTED]]
        yield Finding(
            "receiver_stalled",
            WARNING if ours else INFO,
            summary,
            {"connection_count": len(group), "connections": streams},
            subject="receiver" if group is here else "sender",
            peers=list(dict.fromkeys(each.connection.remote.host for each in group)),
        )


def _owner(stall: Stall, evidence: Evidence) -> Owner | None:
    return evidence.owners.get(stall.connection.inode)


def _is_the_pools(owner: Owner | None) -> bool:
    return owner is not None and (owner.is_daemon or owner.is_job)


def _summary(stall: Stall, owner: Owner | None) -> str:
    who = f"{owner.name} (pid {owner.pid})" if owner else "A process"
    who += ", part of a job," if owner and owner.is_job else ""
    connection = stall.connection
    if stall.is_receiver:
        summary = (
            f"{who} is not reading what {connection.remote} sends to {connection.local}:"
            f" {connection.unread:,} bytes wait in its full buffer."
        )
    else:
        summary = (
            f"{who} cannot send from {connection.local}, since the receiver at {connection.remote}"
            f" is not reading: it advertises a zero window, and {connection.unsent:,} bytes wait."
        )
    return f"{summary} This is not loss on the network."


def _stream(stall: Stall, owner: Owner | None) -> dict[str, object]:
    connection = stall.connection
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
