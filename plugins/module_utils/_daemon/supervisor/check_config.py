"""`--check-config`: prove that this file can serve with these settings, away from the port."""

from __future__ import annotations

import os
import socket

from ..._cedar.frames import connect_request
from ..._cedar.sinful import Address
from ..shared.channel import receive_with_descriptor
from ..shared.passed_socket import PASS_SOCK
from ..shared.worker_settings import Identity, Routing
from . import main_loop  # noqa: F401 - a start loads it late, so prove here that it loads
from .advertised_address import build_advert
from .alive_report import require_libcrypto
from .errors import WorkerError
from .privileges import act_as_condor, as_root
from .settings import read_config, read_settings, require_supported
from .workers import Workers

_TIMEOUT = 10


def check_config() -> None:
    config = read_config()
    require_supported(config)
    settings = read_settings(config)
    require_libcrypto()
    network = settings.network
    build_advert(network, [Address(network.ipv4 or network.ipv6, 1)])
    with as_root():
        act_as_condor(config)
        _hand_off_once(settings.routing)


def _hand_off_once(routing: Routing) -> None:
    cookie = f"poolnet-trial-{os.urandom(8).hex()}"
    complaints: list[str] = []
    workers = Workers(lambda message: complaints.extend(message["lines"]), complaints.append)
    port, endpoint, client = (socket.socket(socket.AF_UNIX) for _socket in range(3))
    with port, endpoint, client:
        for listener, name in ((port, "port"), (endpoint, "endpoint")):
            listener.bind(f"\0{cookie}/{name}")
            listener.listen()
        port.setblocking(False)
        endpoint.settimeout(_TIMEOUT)
        client.settimeout(_TIMEOUT)
        try:
            workers.replace([port], routing, Identity(cookie.encode(), b"", frozenset()))
            client.connect(port.getsockname())
            client.sendall(connect_request("endpoint", "trial") + b"payload")
            arrived = _first_bytes(endpoint)
        except (OSError, WorkerError) as error:
            arrived = b""
            complaints.append(str(error))
        finally:
            workers.stop(0)
    if arrived != b"payload":
        raise WorkerError(" ".join(["a trial handoff failed:", *complaints]))


def _first_bytes(endpoint: socket.socket) -> bytes:
    """Receive a passed socket as a daemon does, and read from it."""
    with endpoint.accept()[0] as link:
        link.settimeout(_TIMEOUT)
        link.recv(len(PASS_SOCK))
        descriptor = receive_with_descriptor(link, 1)[1]
    if descriptor is None:
        return b""
    with socket.socket(fileno=descriptor) as passed:
        passed.settimeout(_TIMEOUT)
        return passed.recv(64)
