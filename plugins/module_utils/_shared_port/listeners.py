"""The listening sockets: the master's, or our own when we run alone."""

from __future__ import annotations

import socket

from .._cedar.sinful import Address
from .._condor.config import ConfigError
from .advert import WILDCARDS, Network

_PROBES = 5
_PROBE_INTERVAL = 5


def open_listeners(network: Network, port: int) -> list[socket.socket]:
    listeners = []
    for family, host in ((socket.AF_INET, network.ipv4), (socket.AF_INET6, network.ipv6)):
        if host:
            address = (WILDCARDS[":" in host] if network.bind_all else host, port)
            listeners.append(socket.create_server(address, family=family))
            port = listeners[-1].getsockname()[1]
    if not listeners:
        raise ConfigError("HTCondor finds no address to listen on; check NETWORK_INTERFACE")
    return listeners


def configure(listener: socket.socket, backlog: int, keepalive: int) -> None:
    """Accepted sockets inherit these options, so a handoff pays nothing for them.

    The daemon that receives a socket sets none of them.
    """
    listener.setblocking(False)
    listener.listen(backlog)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, keepalive >= 0)
    give_up_after = 0
    if keepalive > 0:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, keepalive)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPCNT, _PROBES)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, _PROBE_INTERVAL)
        give_up_after = (keepalive + _PROBES * _PROBE_INTERVAL) * 1000
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, give_up_after)


def bound_address(listener: socket.socket) -> Address:
    return Address(*listener.getsockname()[:2])


def local_address(listener: socket.socket) -> Address:
    """Where a process on this host connects to reach the listener."""
    address = bound_address(listener)
    if address.host in WILDCARDS.values():
        return Address("::1" if address.is_ipv6 else "127.0.0.1", address.port)
    return address
