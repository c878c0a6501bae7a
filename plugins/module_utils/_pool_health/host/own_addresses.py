"""What the kernel says of this host's addresses. Nothing is sent."""

from __future__ import annotations

import errno
import socket

from ..._cedar.sinful import Address


def is_local(host: str) -> bool:
    try:
        with _socket_for(host) as trial:
            trial.bind((host, 0))
    except OSError as error:
        return error.errno not in {errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT}
    return True


def source_toward(peer: Address) -> str:
    """The address from which this host would call the peer, or nothing if it has no route."""
    try:
        with _socket_for(peer.host) as trial:
            trial.connect(peer)
            return str(trial.getsockname()[0])
    except OSError:
        return ""


def _socket_for(host: str) -> socket.socket:
    return socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
