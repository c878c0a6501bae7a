"""Messages between the supervisor and a worker: one JSON object a packet, never blocking.

After an upgrade a new supervisor talks to workers of the release before, so a message type or a
field may be added here, but none may change its meaning.
"""

from __future__ import annotations

import json
import os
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
            self._link.sendmsg([data], [] if descriptor is None else rights(descriptor))
        except OSError:
            return False
        return True

    def receive(self) -> Message | None:
        """The next message, if one is there. The caller closes its `descriptor`, if it has one."""
        try:
            data, descriptors = socket.recv_fds(self._link, _MAX_MESSAGE, 1)[:2]
        except BlockingIOError:
            return None
        except ConnectionError:
            return {"type": CLOSED}
        message: Message = json.loads(data) if data else {"type": CLOSED}
        message["descriptor"] = descriptors[0] if descriptors else None
        if descriptors:
            os.set_inheritable(descriptors[0], False)
        return message


def rights(descriptor: int) -> list[tuple[int, int, bytes]]:
    """The ancillary data that passes a descriptor."""
    return [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", descriptor))]
