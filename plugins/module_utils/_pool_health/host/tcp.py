"""Every TCP socket with its queues and timers, from netlink."""

from __future__ import annotations

import os
import socket
import struct
import sys
from collections.abc import Iterator
from typing import NamedTuple

from ..._cedar.sinful import Address
from ..._node.sockets import ESTABLISHED, LISTENING, attributes_of, diag_messages, sock_diag

SYN_SENT, TIME_WAIT = 0x02, 0x06
EVERY_STATE = 0xFFFFFFFF  # with sockets that are only bound, on Linux 6.5 and later
_FIN_WAIT_1, _CLOSE_WAIT = 0x04, 0x08
CARRYING_DATA = 1 << ESTABLISHED | 1 << _FIN_WAIT_1 | 1 << _CLOSE_WAIT
_PERSIST_TIMER = 4
_INFO, _MEMORY = 2, 7
_MESSAGE = struct.Struct("=16xBBBB2s2s16s16s16xIIII")
_FAMILY, _STATE, _PORT, _FAR_PORT = 16, 17, slice(20, 22), slice(22, 24)
_FAR_HOST, _QUEUES, _UID = slice(40, 56), slice(72, 80), slice(80, 84)
_BOTH_EMPTY = bytes(8)
# Of struct tcp_info: last_data_recv, total_retrans, bytes_acked, bytes_received, segs_out.
_TCP_INFO = struct.Struct("=52xI44xI16xQQI")
# Of the socket's memory: what it holds, its buffer, and the packets that it dropped.
_SOCKET_MEMORY = struct.Struct("=II24xI")
UNANSWERED = 3  # tries in a row
_MAPPED = bytes(10) + b"\xff\xff"


class Connection(NamedTuple):
    local: Address
    remote: Address
    state: int
    inode: int = 0
    unread: int = 0  # of a listener: the connections that wait
    unsent: int = 0  # of a listener: its backlog
    retries: int = 0
    is_probing_window: bool = False
    is_buffer_full: bool = False
    drops: int = 0
    silent_seconds: float = 0
    bytes_acked: int = 0
    bytes_received: int = 0
    segments_sent: int = 0
    retransmissions: int = 0
    uid: int = 0

    @property
    def is_listening(self) -> bool:
        return self.state == LISTENING


def connections(states: int = EVERY_STATE) -> Iterator[Connection]:
    """`states` has a bit for each state that is wanted. Raises OSError."""
    for request in _requests(states, extensions=1 << _INFO - 1 | 1 << _MEMORY - 1):
        for message, attributes in sock_diag(request, _MESSAGE.size):
            yield _decode(message, attributes)


class InUse(NamedTuple):
    busy: list[Connection]  # listeners, and sockets that wait to be read or answered
    peers: set[tuple[Address, int]]  # the far end of each socket, with the socket's account


def sockets_in_use() -> InUse:
    """An idle socket costs next to nothing. The port of a caller's end is 0. Raises OSError."""
    busy, listening, ends = [], set(), set()
    for request in _requests(CARRYING_DATA | 1 << SYN_SENT | 1 << LISTENING, 1 << _INFO - 1):
        for message in diag_messages(request):
            if message[_QUEUES] != _BOTH_EMPTY:
                busy.append(_decode(message, attributes_of(message, _MESSAGE.size)))
            if message[_STATE] == LISTENING:  # These come first.
                listening.add(message[_PORT])
            else:
                port = bytes(2) if message[_PORT] in listening else message[_FAR_PORT]
                ends.add((message[_FAMILY], message[_FAR_HOST], port, message[_UID]))
    peers = {(_address(*end), int.from_bytes(uid, sys.byteorder)) for *end, uid in ends}  # type: ignore[arg-type]
    return InUse(busy, peers)


def _requests(states: int, extensions: int) -> list[bytes]:
    families = [socket.AF_INET, *([socket.AF_INET6] if os.path.exists("/proc/net/tcp6") else [])]
    return [struct.pack("=BBBxI48x", f, socket.IPPROTO_TCP, extensions, states) for f in families]


def _decode(message: bytes, attributes: dict[int, bytes]) -> Connection:
    family, state, timer, retries, port, far_port, host, far_host, unread, unsent, uid, inode = (
        _MESSAGE.unpack_from(message)
    )
    silent, retransmissions, acked, received, sent = _unpack(_TCP_INFO, attributes.get(_INFO))
    held, buffer, drops = _unpack(_SOCKET_MEMORY, attributes.get(_MEMORY))
    return Connection(
        local=_address(family, host, port),
        remote=_address(family, far_host, far_port),
        state=state,
        inode=inode,
        unread=unread,
        unsent=unsent,
        retries=retries,
        # That timer also runs when this host's own firewall drops, but then no probe is answered.
        is_probing_window=timer == _PERSIST_TIMER and unsent > 0 and retries < UNANSWERED,
        # The kernel starts to close the window when half of the buffer is taken.
        is_buffer_full=unread > 0 and 2 * held >= buffer > 0,
        drops=drops,
        silent_seconds=silent / 1000,
        bytes_acked=acked,
        bytes_received=received,
        segments_sent=sent,
        retransmissions=retransmissions,
        uid=uid,
    )


def _unpack(layout: struct.Struct, data: bytes | None) -> tuple[int, ...]:
    return layout.unpack_from((data or b"").ljust(layout.size, b"\0"))


def _address(family: int, host: bytes, port: bytes) -> Address:
    if family == socket.AF_INET or host.startswith(_MAPPED):
        text = socket.inet_ntoa(host[:4] if family == socket.AF_INET else host[12:])
    else:
        text = socket.inet_ntop(socket.AF_INET6, host)
    return Address(text, int.from_bytes(port, "big"))
