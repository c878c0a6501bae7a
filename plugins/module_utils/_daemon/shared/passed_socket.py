"""What is sent to a daemon with a client's socket, and how a log names the two ends."""

from __future__ import annotations

import os
import struct
from _socket import SO_PEERCRED, SOCK_NONBLOCK, SOCK_STREAM, SOL_SOCKET, socket

from ..._cedar.frames import SHARED_PORT_PASS_SOCK, message
from ..._cedar.sinful import Address
from .channel import Message

LINK_TYPE = SOCK_STREAM | SOCK_NONBLOCK
# Two writes: the receiver loses a descriptor that comes with the header.
PASS_SOCK, CARRIER = message(SHARED_PORT_PASS_SOCK), (b"\0",)


def peer_of(client: socket) -> str:
    try:
        return f"<{Address(*client.getpeername()[:2])}>"
    except (OSError, TypeError):
        return "<gone>"


def audit_record(link: socket, client: socket) -> Message:
    pid, uid, gid = struct.unpack("iII", link.getsockopt(SOL_SOCKET, SO_PEERCRED, 12))
    path = os.fsdecode(link.getpeername())
    return {"pid": pid, "uid": uid, "gid": gid, "path": path, "peer": peer_of(client)}
