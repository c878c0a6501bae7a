"""Passes a client's socket to the daemon that it asked for, without ever blocking."""

from __future__ import annotations

import errno
import os
import struct
from _socket import (
    AF_UNIX,
    SO_PEERCRED,
    SOCK_NONBLOCK,
    SOCK_STREAM,
    SOL_SOCKET,
    socket,
    socketpair,
)
from collections.abc import Callable

from .._cedar.frames import SHARED_PORT_PASS_SOCK, message
from .._cedar.sinful import Address
from .channel import Message
from .clients import Client
from .counters import Snapshot, counts_for, kind_of
from .in_flight import InFlight

OUT_OF_DESCRIPTORS = frozenset({errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM})
WORTH_RETRYING = OUT_OF_DESCRIPTORS | {errno.EAGAIN, errno.ETOOMANYREFS}

LINK_TYPE = SOCK_STREAM | SOCK_NONBLOCK
# Two writes: the receiver loses a descriptor that comes with the header.
PASS_SOCK, CARRIER = message(SHARED_PORT_PASS_SOCK), (b"\0",)
_MAX_KNOWN = 2048
_WARY_PASSES = 1000


def peer_of(client: socket) -> str:
    try:
        return f"<{Address(*client.getpeername()[:2])}>"
    except (OSError, TypeError):
        return "<gone>"


def audit_record(link: socket, client: socket) -> Message:
    pid, uid, gid = struct.unpack("iII", link.getsockopt(SOL_SOCKET, SO_PEERCRED, 12))
    path = os.fsdecode(link.getpeername())
    return {"pid": pid, "uid": uid, "gid": gid, "path": path, "peer": peer_of(client)}


class Endpoint:
    __slots__ = ("abstract", "counts", "name", "passed")

    def __init__(self, name: bytes, cookie: bytes, snapshot: Snapshot) -> None:
        self.name = name
        self.abstract = b"\0%s/%s" % (cookie, name) if cookie else b""
        self.counts = counts_for(snapshot, kind_of(name))
        self.passed = 0  # since the last marker


class Endpoints(dict[bytes, Endpoint]):
    """A bounded cache of what we work out from an endpoint's name."""

    def __init__(self, cookie: bytes, snapshot: Snapshot) -> None:
        super().__init__()
        self._cookie, self._snapshot = cookie, snapshot

    def __missing__(self, name: bytes) -> Endpoint:
        if len(self) >= _MAX_KNOWN:
            self.clear()
        endpoint = self[name] = Endpoint(name, self._cookie, self._snapshot)
        return endpoint


class Courier:
    def __init__(
        self, folder: bytes, in_flight: InFlight, audit: Callable[[Message], object] | None
    ) -> None:
        self._folder, self._in_flight, self._audit = folder, in_flight, audit
        self._congested = 0  # how many more passes to try on ourselves first
        self._sounding = socketpair(AF_UNIX, LINK_TYPE)

    def deliver(self, endpoint: Endpoint, client: Client) -> int:
        """Return 0 once the socket is in the daemon's queue, else the errno."""
        in_flight = self._in_flight
        if in_flight.throttled and in_flight.must_wait(endpoint.name):
            return errno.EAGAIN
        try:
            if self._congested and (error := self._sound(endpoint, client)):
                return error
            # After a failure, `link` closes as it goes out of scope.
            link = socket(AF_UNIX, LINK_TYPE)
            error = link.connect_ex(endpoint.abstract) if endpoint.abstract else errno.ECONNREFUSED
            if error and (error := self._try_disk(link, endpoint, client, error)):
                return error
            link.send(PASS_SOCK)
            link.sendmsg(CARRIER, client.rights)
        except OSError as failure:
            if failure.errno == errno.ETOOMANYREFS:
                self._congested = _WARY_PASSES
            return failure.errno or errno.ENAMETOOLONG
        endpoint.counts["handed_off"] += 1
        endpoint.passed += 1
        if endpoint.passed == in_flight.marker_interval:
            endpoint.passed = 0
            in_flight.mark(endpoint.name, link)
        else:
            link.close()  # Left to the collector, it would format a ResourceWarning.
        return 0

    def _try_disk(self, link: socket, endpoint: Endpoint, client: Client, error: int) -> int:
        """Processes without the cookie, such as tools awaiting a call-back, are on disk."""
        if error == errno.ECONNREFUSED:
            error = link.connect_ex(b"%s/%s" % (self._folder, endpoint.name))
            if not error and self._audit:
                self._audit(audit_record(link, client))
        return error

    def _sound(self, endpoint: Endpoint, client: Client) -> int:
        """Try a pass to ourselves, since a failed one to a daemon takes a place in its queue."""
        sender, receiver = self._sounding
        try:
            sender.sendmsg(CARRIER, client.rights)
        except OSError:
            self._congested = _WARY_PASSES
            # A connected socket cannot connect again, but its error says if anybody listens.
            error = (
                sender.connect_ex(endpoint.abstract) if endpoint.abstract else errno.ECONNREFUSED
            )
            error = self._try_disk(sender, endpoint, client, error)
            return errno.ETOOMANYREFS if error == errno.EISCONN else error
        receiver.recv(1)
        self._congested -= 1
        return 0
