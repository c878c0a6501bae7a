"""Pings that fill an Ethernet frame. The peer's kernel answers them, and no daemon sees them."""

from __future__ import annotations

import contextlib
import socket

from .._cedar.sinful import Address

_FRAME = 1500
# The kernel fills in the checksum and the id. Each leaves room for its IP header.
_REQUESTS = {
    socket.AF_INET: (socket.IPPROTO_ICMP, b"\x08".ljust(_FRAME - 20, b"\0")),
    socket.AF_INET6: (socket.IPPROTO_ICMPV6, b"\x80".ljust(_FRAME - 40, b"\0")),
}


class Pings:
    """It sends none unless `net.ipv4.ping_group_range` admits this process."""

    def __init__(self) -> None:
        self._links: dict[int, socket.socket] = {}

    def send(self, address: Address) -> None:
        family = socket.AF_INET6 if address.is_ipv6 else socket.AF_INET
        protocol, request = _REQUESTS[family]
        with contextlib.suppress(OSError):
            if family not in self._links:
                kind = socket.SOCK_DGRAM | socket.SOCK_NONBLOCK
                self._links[family] = socket.socket(family, kind, protocol)
            self._links[family].sendto(request, (address.host, 0))

    def answers(self) -> set[str]:
        """The addresses that have answered since the last call."""
        hosts = set()
        for link in self._links.values():
            with contextlib.suppress(OSError):
                while True:
                    hosts.add(link.recvfrom(1)[1][0])
        return hosts
