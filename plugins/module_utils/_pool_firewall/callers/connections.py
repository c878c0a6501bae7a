"""Callers that the kernel knows: those connected now, and those on our record."""

from __future__ import annotations

from ..._node.changes import Changes
from ..._node.sockets import ESTABLISHED, LISTENING, tcp_sockets
from ..._text import counted
from ..record import read_record
from ..rules import Caller, Rules
from .sign import TRUSTED, Sign

_DAY = 86400


def connected() -> list[Sign]:
    listening = {each.local.port for each in tcp_sockets(LISTENING)}
    connections = list(tcp_sockets(ESTABLISHED))
    own = {each.local.host for each in connections}
    return [
        Sign(Caller(remote.host, local.port), f"connected to port {local.port} now", TRUSTED)
        for local, remote in connections
        if local.port in listening and remote.host not in own and not remote.is_loopback
    ]


def on_record(watching: Rules | None, changes: Changes) -> list[Sign]:
    """Those that got in while we only watched."""
    record = read_record(watching) if watching else None
    if record is None or record.age < _DAY:
        hours = counted(record.age // 3600 if record else 0, "hour")
        changes.notes.append(
            f"The record of callers goes back {hours}, so it may lack one that calls once a day."
        )
    if record and record.is_full:
        changes.notes.append("The record of callers is full, so it lacks the newer ones.")
    return [
        Sign(each.caller, f"{counted(each.calls, 'call')} to port {each.caller.port} on record")
        for each in (record.entries if record else ())
        if each.gets_in
    ]
