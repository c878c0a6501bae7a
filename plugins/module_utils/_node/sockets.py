"""The kernel's socket tables, as any user may read them."""

from __future__ import annotations

import ipaddress
import socket
import struct
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from .._cedar.sinful import Address

ESTABLISHED = 0x01
LISTENING = 0x0A
_HALF_OPEN = 0x03
_OPEN = (ESTABLISHED, 0x08)  # The second is CLOSE_WAIT: a one-way message may be unread.

_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_DUMP_REQUEST = 0x301
_SHOW_NAME_QUEUE_AND_UID = 0x51
_NAME, _QUEUE, _UID = 0, 4, 7
_ATTRIBUTES_START = 32


class TcpSocket(NamedTuple):
    local: Address
    remote: Address


class UnixListener(NamedTuple):
    name: str  # an abstract name starts with NUL
    depth: int
    backlog: int
    inode: int
    uid: int | None = None  # of the account that made it; Linux tells from 5.3 on


def tcp_sockets(state: int) -> Iterator[TcpSocket]:
    for local, remote, found, _rest in _rows("tcp", listeners_only=state == LISTENING):
        if found == state:
            yield TcpSocket(_address(local), _address(remote))


def listener_inodes(port: int) -> set[int]:
    rows = _rows("tcp", listeners_only=True)
    return {_inode(rest) for local, _remote, _state, rest in rows if _port(local) == port}


def listening_ports(protocol: str) -> dict[int, int]:
    """The port of each socket that takes calls from other hosts, by its inode."""
    rows = _rows(protocol, listeners_only=protocol == "tcp")
    return {
        _inode(rest): _port(local)
        for local, remote, _state, rest in rows
        if not _port(remote) and not _address(local).is_loopback
    }


def has_clients_in_hand(port: int, inodes: Collection[int]) -> bool:
    """Whether a connection to the port is half open, is not yet accepted, or is one of these."""
    return any(
        state == _HALF_OPEN or (state in _OPEN and (not _inode(rest) or _inode(rest) in inodes))
        for local, _remote, state, rest in _rows("tcp", listeners_only=False)
        if _port(local) == port
    )


def outside_callers(port: int, inodes: Collection[int]) -> list[str]:
    """The other hosts whose connections to the port are among these sockets."""
    ends = (
        (_address(local).host, _address(remote))
        for local, remote, state, rest in _rows("tcp", listeners_only=False)
        if state == ESTABLISHED and _port(local) == port and _inode(rest) in inodes
    )
    return sorted({peer.host for own, peer in ends if peer.host != own and not peer.is_loopback})


def _rows(protocol: str, *, listeners_only: bool) -> Iterator[tuple[str, str, int, str]]:
    for table in filter(
        Path.exists, map(Path, (f"/proc/net/{protocol}", f"/proc/net/{protocol}6"))
    ):
        with table.open(encoding="ascii") as rows:
            next(rows, None)
            for row in rows:
                _slot, local, remote, state, rest = row.split(None, 4)
                if listeners_only and int(state, 16) != LISTENING:
                    break  # Listeners come first.
                yield local, remote, int(state, 16), rest


def _port(address: str) -> int:
    return int(address[-4:], 16)


def _inode(rest_of_row: str) -> int:
    return int(rest_of_row.split()[5])


def _address(text: str) -> Address:
    host, port = text.split(":")
    words = (int(host[index : index + 8], 16) for index in range(0, len(host), 8))
    address = ipaddress.ip_address(b"".join(struct.pack("=I", word) for word in words))
    return Address(str(getattr(address, "ipv4_mapped", None) or address), int(port, 16))


def abstract_listeners() -> list[str]:
    """The names of the listening unix sockets that are not on disk."""
    with open("/proc/net/unix", encoding="ascii", errors="replace") as rows:
        fields = (row.split() for row in rows)
        return [
            each[7][1:]
            for each in fields
            if len(each) == 8 and each[3] == "00010000" and each[7].startswith("@")
        ]


def abstract_backlogs() -> dict[str, int]:
    """The backlog of each listening unix socket that is not on disk. Raises OSError."""
    return {each.name[1:]: each.backlog for each in unix_listeners() if each.name[:1] == "\0"}


def strangers_listeners(accounts: Collection[int]) -> set[str]:
    """The abstract names that some other account listens on, where the kernel tells."""
    try:
        return {each.name[1:] for each in unix_listeners() if each.uid not in {None, *accounts}}
    except OSError:
        return set()


def full_abstract_listeners() -> set[str]:
    """Those whose queue takes no more connections, where the kernel tells."""
    try:
        return {each.name[1:] for each in unix_listeners() if each.depth > each.backlog}
    except OSError:
        return set()


def unix_listeners(only: Collection[int] | None = None) -> Iterator[UnixListener]:
    """All of them, or those with these inodes. Raises OSError."""
    request = struct.pack(
        "=BBHIIIII", socket.AF_UNIX, 0, 0, 1 << LISTENING, 0, _SHOW_NAME_QUEUE_AND_UID, 0, 0
    )
    for message in diag_messages(request):
        inode = int.from_bytes(message[20:24], sys.byteorder)
        if only is not None and inode not in only:
            continue
        found = attributes_of(message, _ATTRIBUTES_START)
        name = found.get(_NAME, b"").decode(errors="replace").rstrip("\0")
        depth, backlog = struct.unpack("=II", found[_QUEUE])
        uid = struct.unpack("=I", found[_UID])[0] if _UID in found else None
        yield UnixListener(name, depth, backlog, inode, uid)


def sock_diag(request: bytes, attributes_start: int) -> Iterator[tuple[bytes, dict[int, bytes]]]:
    """Each message of a netlink dump of sockets, and its attributes. Raises OSError."""
    for message in diag_messages(request):
        yield message, attributes_of(message, attributes_start)


def attributes_of(message: bytes, start: int) -> dict[int, bytes]:
    return {key: data[4:] for key, data in _records(message[start:], "=HH")}


def diag_messages(request: bytes) -> Iterator[bytes]:
    header = struct.pack("=IHHII", 16 + len(request), _SOCK_DIAG_BY_FAMILY, _DUMP_REQUEST, 1, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as netlink:
        netlink.send(header + request)
        while True:
            for kind, message in _records(netlink.recv(1 << 16), "=IH"):
                if kind != _SOCK_DIAG_BY_FAMILY:
                    if struct.unpack_from("=i", message, 16)[0]:
                        raise OSError("the kernel does not list sockets (unix_diag, tcp_diag)")
                    return
                yield message


def _records(data: bytes, header: str) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset < len(data):
        length, kind = struct.unpack_from(header, data, offset)
        yield kind, data[offset : offset + length]
        offset += max(4, (length + 3) & ~3)
