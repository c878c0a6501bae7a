"""Asks daemons behind a shared port for their instance id, all at once.

Every daemon answers that question without credentials, and without a line in its log.
"""

from __future__ import annotations

import errno
import os
import resource
import selectors
import socket
import time
from collections.abc import Sequence
from typing import NamedTuple

from .._cedar.frames import HEADER, INSTANCE_ID_SIZE, QUERY_INSTANCE, connect_request
from .._cedar.sinful import Address, Sinful
from .._condor.layout import daemon_of
from .._node.errors import NodeError

ANSWERED, REFUSED, DROPPED, CLOSED, SILENT = "answered", "refused", "dropped", "closed", "silent"
_MEANINGS = {
    ANSWERED: "The connection reached the {daemon}, and it replied.",
    REFUSED: "Nothing listens on the port, or a firewall rejects this host.",
    DROPPED: "The port never replied: a firewall drops this host's packets, or the host is down.",
    CLOSED: "The port is open, but the connection did not reach the {daemon}: it is not running,"
    " or its queue is full.",
    SILENT: "The port is open, but the {daemon} did not reply in time: it, or the shared port"
    " daemon, is stopped or very busy.",
}
_REPLY_HEADER = HEADER.pack(1, INSTANCE_ID_SIZE)
_REPLY_SIZE = HEADER.size + INSTANCE_ID_SIZE
_SPARE_DESCRIPTORS = 64


class Target(NamedTuple):
    address: Address
    endpoint: str
    advertised: Sinful | None = None

    @property
    def daemon(self) -> str:
        return daemon_of(self.endpoint)


class Result(NamedTuple):
    target: Target
    outcome: str
    seconds: float
    instance: str = ""
    error: str = ""

    @property
    def meaning(self) -> str:
        meaning = _MEANINGS[self.outcome].format(daemon=self.target.daemon)
        return f"{meaning} ({self.error})" if self.error else meaning

    def __str__(self) -> str:
        return f"{self.target.daemon} at {self.target.address}: {self.outcome}. {self.meaning}"


class _Probe:
    def __init__(self, target: Target, selector: selectors.BaseSelector, timeout: float) -> None:
        self._target, self._selector, self._timeout = target, selector, timeout
        self._started = time.monotonic()
        self._connected = False
        self._reply = b""
        self._link: socket.socket | None = None
        self.result: Result | None = None
        try:
            self._link = socket.socket(
                socket.AF_INET6 if target.address.is_ipv6 else socket.AF_INET
            )
            self._link.setblocking(False)
            selector.register(self._link, selectors.EVENT_WRITE, self)
            self._link.connect(target.address)
        except BlockingIOError:
            pass
        except OSError as error:
            self._fail(error)

    def advance(self) -> None:
        try:
            if self._link and self._connected:
                self._read(self._link)
            elif self._link:
                self._ask(self._link)
        except BlockingIOError:
            pass
        except OSError as error:
            self._fail(error)

    def finish(self) -> Result:
        return self.result or self._end(SILENT if self._connected else DROPPED)

    def _ask(self, link: socket.socket) -> None:
        if error := link.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(error, os.strerror(error))
        self._connected = True
        request = connect_request(self._target.endpoint, "poolnet handoff", int(self._timeout) + 1)
        link.sendall(request + QUERY_INSTANCE)
        self._selector.modify(link, selectors.EVENT_READ, self)

    def _read(self, link: socket.socket) -> None:
        data = link.recv(_REPLY_SIZE - len(self._reply))
        self._reply += data
        if not _REPLY_HEADER.startswith(self._reply[: HEADER.size]):
            self._end(CLOSED, error="what replied is not HTCondor")
        elif len(self._reply) == _REPLY_SIZE:
            self._end(ANSWERED, instance=self._reply[HEADER.size :].decode("ascii", "replace"))
        elif not data:
            self._end(CLOSED)

    def _fail(self, error: OSError) -> None:
        if self._connected or error.errno == errno.ECONNRESET:
            self._end(CLOSED)
        elif error.errno == errno.ECONNREFUSED:
            self._end(REFUSED)
        else:
            self._end(DROPPED, error=error.strerror or "")

    def _end(self, outcome: str, instance: str = "", error: str = "") -> Result:
        if self._link:
            self._selector.unregister(self._link)
            self._link.close()
        seconds = time.monotonic() - self._started
        self.result = Result(self._target, outcome, seconds, instance, error)
        return self.result


def probe(targets: Sequence[Target], timeout: float) -> list[Result]:
    _make_room(len(targets))
    with selectors.DefaultSelector() as selector:

        def advance(seconds: float) -> None:
            for key, _events in selector.select(seconds):
                key.data.advance()

        probes = []
        for target in targets:
            probes.append(_Probe(target, selector, timeout))
            advance(0)  # so that starting the others does not count as this one's latency
        deadline = time.monotonic() + timeout
        while selector.get_map() and (left := deadline - time.monotonic()) > 0:
            advance(left)
        return [each.finish() for each in probes]


def _make_room(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = count + _SPARE_DESCRIPTORS
    if needed > hard:
        raise NodeError(f"{count} probes need more than the limit of {hard} descriptors.")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, needed), hard))
