"""What the supervisor gives a worker at its start. A change to any of it starts a new worker."""

from __future__ import annotations

from typing import NamedTuple

from ..._cedar.sinful import Address


class Routing(NamedTuple):
    """The settings that a worker uses."""

    default_endpoint: bytes
    web_endpoint: bytes
    socket_folder: bytes
    audited: bool
    request_timeout: int
    max_waiting: int
    max_descriptors: int


class Identity(NamedTuple):
    """The master's cookie, our answer to DC_QUERY_INSTANCE, and our advertised addresses."""

    cookie: bytes
    instance: bytes
    addresses: frozenset[Address]

    def __repr__(self) -> str:
        return f"Identity(<hidden>, {self.instance!r}, {self.addresses!r})"
