"""The listening sockets: the master's, or our own when we run alone."""

from __future__ import annotations

import contextlib
import os
import socket
from collections.abc import Sequence

from ..._cedar.sinful import ANY_IPV4, ANY_IPV6, MAX_PORT, Address
from ..._condor.config import Config, ConfigError
from .advertised_address import Network

_FREE_PORT_TRIES = 10  # the port that the kernel picks for IPv4 may be taken in IPv6
_PROBES = 5
_PROBE_INTERVAL = 5


def any_port(config: Config) -> Sequence[int]:
    """The ports to try when none is named."""
    for prefix in ("IN_", ""):
        low, high = (config.integer(f"{prefix}{end}PORT", 0) for end in ("LOW", "HIGH"))
        if 0 < low <= high <= MAX_PORT:
            return range(low, high + 1)
    return [0] * _FREE_PORT_TRIES


def open_listeners(network: Network, ports: Sequence[int]) -> list[socket.socket]:
    """Listen on the first of `ports` that is free in each address family."""
    if not (network.ipv4 or network.ipv6):
        raise ConfigError("HTCondor finds no address to listen on; check NETWORK_INTERFACE")
    for port in ports:
        try:
            return _listen(network, port)
        except OSError as error:
            complaint = f"cannot listen on port {port}: {os.strerror(error.errno or 0)}"
    raise ConfigError(complaint)


def _listen(network: Network, port: int) -> list[socket.socket]:
    listeners = []
    with contextlib.ExitStack() as on_failure:
        for family, host, wildcard in (
            (socket.AF_INET, network.ipv4, ANY_IPV4),
            (socket.AF_INET6, network.ipv6, ANY_IPV6),
        ):
            if host:
                address = (wildcard if network.bind_all else host, port)
                listener = on_failure.enter_context(socket.create_server(address, family=family))
                listeners.append(listener)
                port = listener.getsockname()[1]
        on_failure.pop_all()
    return listeners


def configure(listener: socket.socket, backlog: int, keepalive: int) -> None:
    """Accepted sockets inherit these options, so a handoff pays nothing for them.

    The daemon that receives a socket sets none of them.
    """
    listener.setblocking(False)
    listener.listen(backlog)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, keepalive >= 0)
    timers = {
        socket.TCP_KEEPIDLE: keepalive,
        socket.TCP_KEEPCNT: _PROBES,
        socket.TCP_KEEPINTVL: _PROBE_INTERVAL,
        socket.TCP_USER_TIMEOUT: (keepalive + _PROBES * _PROBE_INTERVAL) * 1000,
    }
    # A timer cannot be unset, so the system's own are copied from a fresh socket.
    with socket.socket(listener.family) as fresh:
        for option, ours in timers.items():
            value = ours if keepalive > 0 else fresh.getsockopt(socket.IPPROTO_TCP, option)
            listener.setsockopt(socket.IPPROTO_TCP, option, value)


def bound_address(listener: socket.socket) -> Address:
    return Address(*listener.getsockname()[:2])
