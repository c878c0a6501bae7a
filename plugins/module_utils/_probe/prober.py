"""Asks daemons behind a shared port for their instance id, many at once.

Every daemon answers that question without credentials, and without a line in its log.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import resource
import selectors
import socket
import termios
import time
from collections import OrderedDict, deque
from collections.abc import Sequence
from typing import NamedTuple

from .._cedar.frames import GREETING, HEADER, INSTANCE_ID_SIZE, QUERY_INSTANCE, connect_request
from .._cedar.sinful import Address, Sinful
from .._condor.layout import DEFAULT_PORT, daemon_of

ANSWERED, REFUSED, DROPPED, CLOSED, SILENT = "answered", "refused", "dropped", "closed", "silent"
MTU = "mtu"
UNCHECKED = "unchecked"  # says nothing of the daemon
# The fail-fast rules let a socket of this priority pass, so a probe shows the path as it is.
PROBE_PRIORITY = 4
HALF_OPEN_MSS = 500  # By this option those rules, or a site's own, can tell the watcher's probes.
SCOUT_PORT = 618  # from which those rules call, to see whether a peer is there
_MEANINGS = {
    ANSWERED: "The connection reached the {daemon}, and it replied.",
    REFUSED: "Nothing listens on the port, or a firewall rejects this host.",
    DROPPED: "The port never replied: a firewall drops this host's packets, or the host is down.",
    CLOSED: "The port is open, but the connection did not reach the {daemon}: it is not running,"
    " or its queue is full.",
    SILENT: "The port is open, but the {daemon} did not reply in time: it, or the shared port"
    " daemon, is stopped or very busy.",
    MTU: "Small packets reach the {daemon}, but full-size ones are lost: somewhere on the path the"
    " MTU is lower than at its ends.",
    UNCHECKED: "This host could not probe the {daemon}.",
}
_NO_TURN = "too many others were waiting for a reply"
OUR_SHORTAGES = {errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EADDRNOTAVAIL}
_REPLY_HEADER = HEADER.pack(1, INSTANCE_ID_SIZE)
_REPLY_SIZE = HEADER.size + INSTANCE_ID_SIZE
_SHORT_MESSAGE = _REPLY_HEADER[:3]
_LONGEST_REPLY = 1 << 16
_SPARE_DESCRIPTORS = 32
_MAX_AT_ONCE = 4096  # each takes a local port, and a submit node's shadows need those
_PADDING = ("." * 500,) * 19  # more than a jumbo frame holds
_FIRST_TRIES_SHARE = 0.75  # of the time that is left; the rest is for probes that gave way


class Target(NamedTuple):
    address: Address
    endpoint: str  # empty for a daemon that is called by host and port alone
    advertised: Sinful | None = None
    is_padded: bool = False
    name: str = ""  # of a daemon that is known to have the port to itself

    @property
    def daemon(self) -> str:
        unnamed = "daemon" if self.advertised and self.address.port != DEFAULT_PORT else "collector"
        return self.name or daemon_of(self.endpoint) or unnamed

    @property
    def tells_instance(self) -> bool:
        """Otherwise a shared port daemon may be in between, and would tell its own."""
        return bool(self.endpoint or self.name)


class Result(NamedTuple):
    target: Target
    outcome: str
    seconds: float
    instance: str = ""
    error: str = ""
    is_lost: bool = False  # It connected, and its request never arrived.

    @property
    def meaning(self) -> str:
        meaning = _MEANINGS[self.outcome].format(daemon=self.target.daemon)
        return f"{meaning} ({self.error})" if self.error else meaning

    def __str__(self) -> str:
        return f"{self.target.daemon} at {self.target.address}: {self.outcome}. {self.meaning}"


class _Probe:
    def __init__(
        self,
        index: int,
        target: Target,
        selector: selectors.BaseSelector,
        timeout: float,
        mark: int,
    ) -> None:
        self._target, self._selector, self._timeout = target, selector, timeout
        self.index, self.started = index, time.monotonic()
        self._connected = self._is_lost = False
        self._reply = b""
        self._link: socket.socket | None = None
        self.result: Result | None = None
        try:
            self._link = socket.socket(
                socket.AF_INET6 if target.address.is_ipv6 else socket.AF_INET
            )
            self._link.setblocking(False)
            selector.register(self._link, selectors.EVENT_WRITE, self)
            self._link.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, PROBE_PRIORITY)
            if mark:
                with contextlib.suppress(PermissionError):  # Then no rule of ours asks for it.
                    self._link.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, mark)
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

    def give_up(self) -> None:
        # The peer's kernel acknowledges what arrives, however busy the daemon is.
        link = self._link if self._connected else None
        self._is_lost = link is not None and any(fcntl.ioctl(link, termios.TIOCOUTQ, bytes(4)))
        self._end(SILENT if self._connected else DROPPED)

    def _ask(self, link: socket.socket) -> None:
        if error := link.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(error, os.strerror(error))
        self._connected = True
        extras, deadline = _PADDING if self._target.is_padded else (), int(self._timeout) + 1
        request = connect_request(self._target.endpoint, "poolnet handoff", deadline, extras)
        question = QUERY_INSTANCE if self._target.tells_instance else GREETING
        link.sendall(request + question if self._target.endpoint else question)
        self._selector.modify(link, selectors.EVENT_READ, self)

    def _read(self, link: socket.socket) -> None:
        data = link.recv(_LONGEST_REPLY)
        self._reply += data
        header = _REPLY_HEADER if self._target.tells_instance else _SHORT_MESSAGE
        if not header.startswith(self._reply[: len(header)]):
            self._end(CLOSED, error="what replied is not HTCondor")
        elif len(self._reply) >= _REPLY_SIZE:
            instance = (
                self._reply[HEADER.size : _REPLY_SIZE] if self._target.tells_instance else b""
            )
            self._end(ANSWERED, instance=instance.decode("ascii", "replace"))
        elif not data:
            self._end(CLOSED)

    def _fail(self, error: OSError) -> None:
        if self._connected or error.errno == errno.ECONNRESET:
            self._end(CLOSED)
        elif error.errno == errno.ECONNREFUSED:
            self._end(REFUSED)
        else:
            outcome = UNCHECKED if error.errno in OUR_SHORTAGES else DROPPED
            self._end(outcome, error=error.strerror or "")

    def _end(self, outcome: str, instance: str = "", error: str = "") -> None:
        if self._link:
            self._selector.unregister(self._link)
            self._link.close()
        seconds = time.monotonic() - self.started
        self.result = Result(self._target, outcome, seconds, instance, error, self._is_lost)


class _Round:
    """Probes in turn, as many at once as there are descriptors for.

    Only a probe that had the whole timeout may find a peer dropped or silent. Dead peers could
    use up the descriptors, so a slow probe is closed for an untried one, and is tried again later.
    """

    def __init__(
        self, targets: Sequence[Target], selector: selectors.BaseSelector, timeout: float, mark: int
    ) -> None:
        self._mark = mark
        self._targets, self._selector, self._timeout = targets, selector, timeout
        self._width = _make_room(min(len(targets), _MAX_AT_ONCE))
        self._queue, self._untried = deque(range(len(targets))), len(targets)
        self._running: OrderedDict[int, _Probe] = OrderedDict()  # oldest first
        self._results = [Result(each, UNCHECKED, 0, error=_NO_TURN) for each in targets]

    def run(self) -> list[Result]:
        last_start = time.monotonic() + self._timeout
        while self._queue and len(self._running) < self._width:
            self._start_next()
        while self._running or self._queue:
            left = last_start - time.monotonic()
            if left <= 0:
                self._queue.clear()
            if self._queue and len(self._running) < self._width:
                self._start_next()
            elif self._queue and self._untried:
                turns = 1 + self._untried / self._width
                self._wait_for_oldest(_FIRST_TRIES_SHARE * left / turns)
            elif self._running:
                self._wait_for_oldest(self._timeout)
        return self._results

    def _start_next(self) -> None:
        index = self._queue.popleft()
        self._untried = max(0, self._untried - 1)
        self._running[index] = _Probe(
            index, self._targets[index], self._selector, self._timeout, self._mark
        )
        self._collect(self._running[index])
        self._advance(0)  # so that starting the others does not count as this one's latency

    def _wait_for_oldest(self, patience: float) -> None:
        oldest = next(iter(self._running.values()))
        waited = time.monotonic() - oldest.started
        self._advance(patience - waited)
        if oldest.result or waited < patience:
            return
        oldest.give_up()
        if waited >= self._timeout:
            self._collect(oldest)
        else:
            del self._running[oldest.index]
            self._queue.append(oldest.index)

    def _advance(self, seconds: float) -> None:
        for key, _events in self._selector.select(seconds):
            key.data.advance()
            self._collect(key.data)

    def _collect(self, each: _Probe) -> None:
        if each.result:
            self._results[each.index] = each.result
            del self._running[each.index]


def probe(targets: Sequence[Target], timeout: float, mark: int = 0) -> list[Result]:
    """A result for each target, in order. Probes start for `timeout`, and each has that long."""
    with selectors.DefaultSelector() as selector:
        return _Round(targets, selector, timeout, mark).run()


def probe_full_size(targets: Sequence[Target], timeout: float) -> list[Result]:
    """A path is blamed only if it loses a large request again, while a small one gets through."""
    results = probe([each._replace(is_padded=True) for each in targets], timeout)
    lost = [index for index, each in enumerate(results) if each.is_lost]
    again = probe([t for index in lost for t in (targets[index], results[index].target)], timeout)
    for index, small, large in zip(lost, again[::2], again[1::2]):
        has_arrived = small.outcome in {ANSWERED, SILENT} and not small.is_lost
        results[index] = large._replace(outcome=MTU) if has_arrived and large.is_lost else small
    return results


def _make_room(count: int) -> int:
    """Raise the descriptor limit for `count` probes, and return how many of them fit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = min(max(soft, count + _SPARE_DESCRIPTORS), hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return max(1, min(count, limit - _SPARE_DESCRIPTORS))
