"""Passes a client's socket to the daemon that it asked for, without ever blocking."""

from __future__ import annotations

import errno
from _socket import (
    AF_UNIX,
    socket,
    socketpair,
)
from collections.abc import Callable

from ..shared.channel import Message
from ..shared.counters import Snapshot, counts_for, kind_of
from ..shared.passed_socket import CARRIER, LINK_TYPE, PASS_SOCK, audit_record
from .client_sockets import Client
from .descriptors_in_flight import InFlight

OUT_OF_DESCRIPTORS = frozenset({errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM})
WORTH_RETRYING = OUT_OF_DESCRIPTORS | {errno.EAGAIN, errno.ETOOMANYREFS}

_MAX_KNOWN = 2048
_TESTED_PASSES = 1000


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


class Handoff:
    def __init__(
        self, folder: bytes, in_flight: InFlight, audit: Callable[[Message], object] | None
    ) -> None:
        self._folder, self._in_flight, self._audit = folder, in_flight, audit
        self._passes_to_test = 0  # set when the kernel refuses more descriptors in flight
        self._test_pair = socketpair(AF_UNIX, LINK_TYPE)

    def deliver(self, endpoint: Endpoint, client: Client) -> int:
        """Return 0 once the socket is in the daemon's queue, else the errno."""
        in_flight = self._in_flight
        if in_flight.throttled and in_flight.must_wait(endpoint.name):
            return errno.EAGAIN
        try:
            if self._passes_to_test and (error := self._test_pass(endpoint, client)):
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
                self._passes_to_test = _TESTED_PASSES
            return failure.errno or errno.ENAMETOOLONG
        endpoint.counts["handed_off"] += 1
        endpoint.passed += 1
        if endpoint.passed == in_flight.marker_interval:
            endpoint.passed = 0
            in_flight.mark(endpoint.name, link)
        else:
            link.close()  # Garbage collection would spend time on a ResourceWarning.
        return 0

    def _try_disk(self, link: socket, endpoint: Endpoint, client: Client, error: int) -> int:
        """Processes without the cookie, such as tools awaiting a call-back, are on disk."""
        if error == errno.ECONNREFUSED:
            error = link.connect_ex(b"%s/%s" % (self._folder, endpoint.name))
            if not error and self._audit:
                self._audit(audit_record(link, client))
        return error

    def _test_pass(self, endpoint: Endpoint, client: Client) -> int:
        """Pass to ourselves first: a failed pass to a daemon leaves a dead entry in its queue."""
        sender, receiver = self._test_pair
        try:
            sender.sendmsg(CARRIER, client.rights)
        except OSError:
            self._passes_to_test = _TESTED_PASSES
            # A connected socket cannot connect again, but its error says if anybody listens.
            error = (
                sender.connect_ex(endpoint.abstract) if endpoint.abstract else errno.ECONNREFUSED
            )
            error = self._try_disk(sender, endpoint, client, error)
            return errno.ETOOMANYREFS if error == errno.EISCONN else error
        receiver.recv(1)
        self._passes_to_test -= 1
        return 0
