"""Messages between the supervisor and a worker: one JSON object a packet, never blocking.

After an upgrade a new supervisor talks to workers of the release before, so a message type or a
field may be added here, but none may change its meaning.
"""

from __future__ import annotations

import json
import socket
import struct
from typing import Any

Message = dict[str, Any]
CLOSED = "closed"
_MAX_MESSAGE = 65536


class Channel:
    def __init__(self, link: socket.socket) -> None:
        link.setblocking(False)
        self._link = link

    @classmethod
    def pair(cls) -> tuple[Channel, Channel]:
        near, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        return cls(near), cls(far)

    def fileno(self) -> int:
        return self._link.fileno()

    def close(self) -> None:
        self._link.close()

    def send(self, kind: str, descriptor: int | None = None, **fields: object) -> bool:
        """Send, or drop the message if the other side is not keeping up."""
        data = json.dumps({"type": kind, **fields}).encode()
        try:
            self._link.sendmsg([data], () if descriptor is None else rights(descriptor))
        except OSError:
            return False
        return True

    def receive(self) -> Message | None:
        """The next message, if one is there. The caller closes its `descriptor`, if it has one."""
        try:
            data, descriptor = receive_with_descriptor(self._link, _MAX_MESSAGE)
        except BlockingIOError:
            return None
        except ConnectionResetError:
            return self.receive()  # Reported once, ahead of the other side's last messages.
        message: Message = json.loads(data) if data else {"type": CLOSED}
        message["descriptor"] = descriptor
        return message


def receive_with_descriptor(link: socket.socket, size: int) -> tuple[bytes, int | None]:
    # Not recv_fds: it imports when called, and the condor account may be unable to read Python.
    data, ancillary = link.recvmsg(size, socket.CMSG_LEN(4), socket.MSG_CMSG_CLOEXEC)[:2]
    return data, struct.unpack("i", ancillary[0][2])[0] if ancillary else None


def rights(descriptor: int) -> tuple[tuple[int, int, bytes]]:
    """The ancillary data that passes a descriptor."""
    return ((socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", descriptor)),)
