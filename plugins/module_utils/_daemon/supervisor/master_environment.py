"""What `condor_master` hands to its children in their environment."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._cedar.sinful import Sinful, find_sinful

_TCP_SOCKET = "1"
_SESSION = re.compile(r"(?:^| )SessionKey:(\S+)#\[[^\]]*\]([0-9A-Fa-f]+)")


class Master(NamedTuple):
    pid: int
    address: Sinful
    listeners: list[int]


class Session(NamedTuple):
    identifier: str
    secret: str

    def __repr__(self) -> str:
        return "Session(<hidden>)"


def parse_inherit(text: str) -> Master:
    """Read CONDOR_INHERIT: pid, address, sockets that are not ours, 0, command sockets, 0."""
    fields = text.split()
    address = find_sinful(" ".join(fields[1:2]))
    if address is None or fields[2:3] != ["0"]:
        raise ValueError("CONDOR_INHERIT is not in a form that this daemon knows")
    listeners = []
    for kind, description in zip(fields[3::2], fields[4::2]):
        if kind == "0":
            break
        if kind == _TCP_SOCKET:
            listeners.append(int(description.partition("*")[0]))
    return Master(int(fields[0]), address, listeners)


def parse_session(text: str) -> Session | None:
    """Read the security session with the master from CONDOR_PRIVATE_INHERIT."""
    found = _SESSION.search(text)
    return Session(found[1], found[2]) if found else None
