"""The worker's event loop: accept clients and read their requests. Nothing here blocks."""

from __future__ import annotations

import contextlib
import resource
import select
import struct
import time
from _socket import IPPROTO_TCP, MSG_DONTWAIT, MSG_PEEK, TCP_INFO, socket
from collections import OrderedDict
from collections.abc import Sequence

from ..._cedar.frames import NO_DEADLINE, QUERY_INSTANCE, frame
from ..._cedar.request import Decoder, MalformedError, Opening, classify, match_usual, opens_session
from ..shared.channel import CLOSED, Channel
from ..shared.passed_socket import peer_of
from ..shared.waiting_client import WaitingClient
from ..shared.worker_settings import Identity, Routing
from .client_sockets import Client, Clients
from .handoff import OUT_OF_DESCRIPTORS
from .router import Router

_TICK = 1.0
_ACCEPTS_PER_TURN = 32
_READS_PER_TURN = 32
_ACCEPT_PAUSE = 0.05
_PEEK_SIZE = 400  # more than a usual request, and small enough for Python's own allocator
_PEEK = MSG_PEEK | MSG_DONTWAIT
_SPARE_DESCRIPTORS = 24
_QUEUE_LENGTH = struct.Struct("24xI")  # tcpi_unacked, which for a listener counts its queue
_SELF = b"self"
# Edge-triggered, because bytes that we only peek at stay readable.
_READ_EVENTS = select.EPOLLIN | select.EPOLLRDHUP | select.EPOLLET
_HUNG_UP = select.EPOLLRDHUP | select.EPOLLHUP | select.EPOLLERR


class _Reader:
    """A client whose request is not yet whole."""

    __slots__ = ("client", "deadline", "decoder", "for_us")

    def __init__(self, client: Client, deadline: float, *, for_us: bool) -> None:
        self.client, self.deadline, self.for_us = client, deadline, for_us
        self.decoder: Decoder | None = None


class Server:
    def __init__(
        self, listeners: Sequence[socket], routing: Routing, identity: Identity, channel: Channel
    ) -> None:
        self._routing, self._instance, self._channel = routing, identity.instance, channel
        self._epoll = select.epoll()
        self._limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._router = Router(routing, identity, channel, self._epoll, self._limit)
        self._room = self._router.room
        self._readers: OrderedDict[int, _Reader] = OrderedDict()  # oldest first
        self._listeners = {each.fileno(): each for each in listeners}
        self._clients = Clients()
        self._resume_at = 0.0  # non-zero while accepting is paused
        self._epoll.register(channel, select.EPOLLIN)
        for descriptor in self._listeners:
            self._epoll.register(descriptor, select.EPOLLIN)

    def adopt(self, orphans: Sequence[WaitingClient]) -> None:
        for orphan in orphans:
            self._router.adopt(self._clients[orphan.descriptor], orphan)

    def run(self) -> None:
        """Serve until told to stop accepting, and then until no client is left."""
        poll, listeners, readers, room = (
            self._epoll.poll,
            self._listeners,
            self._readers,
            self._room,
        )
        self._channel.send("ready", sends_copies=True)
        copies = room.copies
        now = wake_at = tick_at = time.monotonic()
        while listeners or readers or room.waiters:
            ready = []
            for descriptor, events in poll(max(0.0, wake_at - now), 256):
                if descriptor in listeners:
                    ready.append(descriptor)
                elif descriptor in readers:
                    self._read(readers[descriptor], events)
                else:
                    self._on_other_event(descriptor, events)
            # Accept last: a new client could reuse a descriptor that still has an event above.
            for descriptor in ready:
                if descriptor in listeners:
                    self._accept(listeners[descriptor])
            now = time.monotonic()
            if now >= tick_at:
                tick_at = now + _TICK
                self._tick(now)
            wake_at = min(tick_at, room.retry(now)) if room.queued else tick_at
            wake_at = min(wake_at, self._resume_accepting(now)) if self._resume_at else wake_at
            if copies.has_work:
                copies.flush()
        self._router.troubles.summarise(float("inf"))
        self._report()

    def _on_other_event(self, descriptor: int, events: int) -> None:
        if descriptor in self._room.waiters:
            self._room.on_hang_up(descriptor, events, self._routing.request_timeout)
        elif descriptor == self._channel.fileno():
            self._read_channel()

    def _accept(self, listener: socket) -> None:
        # The socket module's accept() costs more than the system call. The socket stays blocking,
        # as the receiver expects; each read here says MSG_DONTWAIT.
        accept = listener._accept  # type: ignore[attr-defined]  # noqa: SLF001
        clients, route, default = self._clients, self._router.route, self._routing.default_endpoint
        readers, waiters = self._readers, self._room.waiters
        for _turn in range(_accepts_due(listener)):
            try:
                client = clients[accept()[0]]
            except OSError as error:
                if error.errno in OUT_OF_DESCRIPTORS:
                    self._out_of_descriptors()
                return
            try:
                peeked = client.recv(_PEEK_SIZE, _PEEK)
                usual = match_usual(peeked)
                if usual:
                    size, endpoint, caller, deadline = usual
                    client.recv(size, MSG_DONTWAIT)
            except OSError:
                peeked, usual = b"", None
            if usual and endpoint != _SELF:
                route(client, endpoint, caller, deadline)
            elif default and opens_session(peeked):
                route(client, default, b"", NO_DEADLINE)
            else:
                self._watch(client, for_us=bool(usual))
            if readers or waiters:
                self._keep_descriptors_free()

    def _dispatch(self, client: Client, endpoint: bytes, caller: bytes, deadline: int) -> None:
        if endpoint == _SELF:
            self._watch(client, for_us=True)
        else:
            self._router.route(client, endpoint, caller, deadline)

    def _watch(self, client: Client, *, for_us: bool) -> None:
        deadline = time.monotonic() + self._routing.request_timeout
        self._readers[client.fileno()] = _Reader(client, deadline, for_us=for_us)
        self._epoll.register(client, _READ_EVENTS)

    def _unwatch(self, reader: _Reader) -> Client:
        del self._readers[reader.client.fileno()]
        self._epoll.unregister(reader.client)
        return reader.client

    def _read(self, reader: _Reader, events: int) -> None:
        try:
            if reader.decoder is None:
                self._read_opening(reader, events)
            if reader.decoder is not None:
                self._read_request(reader, reader.decoder)
        except BlockingIOError:
            pass
        except MalformedError as error:
            self._router.reject(self._unwatch(reader), str(error))
        except EOFError:
            self._unwatch(reader).close()

    def _read_opening(self, reader: _Reader, events: int) -> None:
        peeked = _receive(reader.client, _PEEK_SIZE, _PEEK)
        if not reader.for_us and (usual := match_usual(peeked)):
            _receive(reader.client, usual[0], MSG_DONTWAIT)
            self._dispatch(self._unwatch(reader), *usual[1:])
            return
        opening = classify(peeked)
        if opening is Opening.INCOMPLETE:
            if events & _HUNG_UP:
                raise EOFError
        elif opening is Opening.QUERY_INSTANCE:
            with contextlib.suppress(OSError):
                reader.client.recv(len(QUERY_INSTANCE), MSG_DONTWAIT)
                reader.client.send(frame(self._instance), MSG_DONTWAIT)
            self._unwatch(reader).close()
        elif reader.for_us:
            self._channel.send("called")
            raise MalformedError("the shared port daemon itself answers only DC_QUERY_INSTANCE")
        elif opening is Opening.CONNECT:
            reader.decoder = Decoder()
        else:
            web = self._routing.web_endpoint if opening is Opening.WEB else b""
            endpoint = web or self._routing.default_endpoint
            if not endpoint:
                raise MalformedError("no endpoint named, and SHARED_PORT_DEFAULT_ID is not set")
            self._router.route(self._unwatch(reader), endpoint, b"", NO_DEADLINE)

    def _read_request(self, reader: _Reader, decoder: Decoder) -> None:
        for _turn in range(_READS_PER_TURN):
            if request := decoder.feed(_receive(reader.client, decoder.needed, MSG_DONTWAIT)):
                self._dispatch(self._unwatch(reader), *request)
                return
        # A request in thousands of frames must not hold up the others: ask to be called again.
        self._epoll.modify(reader.client, _READ_EVENTS)

    def _keep_descriptors_free(self) -> None:
        room_left = self._limit - _SPARE_DESCRIPTORS - self._router.in_flight.count
        while len(self._readers) + len(self._room.waiters) > room_left and self._shed():
            pass

    def _shed(self) -> bool:
        """Close one client of whichever group holds the most: the silent ones, or one line."""
        if not self._readers and not self._room.waiters:
            return False
        if len(self._readers) >= self._room.longest_line():
            self._unwatch(next(iter(self._readers.values()))).close()
            self._router.port_counts["shed"] += 1
        else:
            self._room.refuse_one()
        self._note_shortage()
        return True

    def _out_of_descriptors(self) -> None:
        self._limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self._router.in_flight.release_all()
        self._keep_descriptors_free()
        self._note_shortage()
        # The listener stays readable, so stop watching it for a moment or we would spin.
        self._resume_at = time.monotonic() + _ACCEPT_PAUSE
        for descriptor in self._listeners:
            self._epoll.modify(descriptor, 0)

    def _note_shortage(self) -> None:
        self._router.troubles.note(
            "descriptors",
            f"overloaded: out of descriptors at a limit of {self._limit}, shedding clients"
            " (SHARED_PORT_MAX_FILE_DESCRIPTORS)",
        )

    def _resume_accepting(self, now: float) -> float:
        if now < self._resume_at:
            return self._resume_at
        self._resume_at = 0.0
        for descriptor in self._listeners:
            self._epoll.modify(descriptor, select.EPOLLIN)
        return float("inf")

    def _read_channel(self) -> None:
        order = self._channel.receive()
        if order and order["type"] == "send_copies" and order["descriptor"] is not None:
            self._room.send_copies(order["descriptor"])
        if not order or order["type"] not in {"drain", CLOSED}:
            return
        for listener in self._listeners.values():
            self._epoll.unregister(listener)
            listener.close()
        self._listeners.clear()
        self._channel.send("draining")
        if order["type"] == CLOSED:
            self._epoll.unregister(self._channel)  # The supervisor became stock; finish our work.

    def _tick(self, now: float) -> None:
        self._limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        while self._readers and (oldest := next(iter(self._readers.values()))).deadline <= now:
            self._router.port_counts["timed_out"] += 1
            self._router.troubles.note(
                "timed_out",
                f"closed {peer_of(oldest.client)}: no whole request within"
                f" {self._routing.request_timeout}s (SEC_TCP_SESSION_DEADLINE)",
            )
            self._unwatch(oldest).close()
        self._room.sweep(now)
        self._router.in_flight.release_all()
        self._router.troubles.summarise(now)
        self._report()

    def _report(self) -> None:
        self._router.port_counts["reading"] = len(self._readers)
        self._channel.send("counts", counts=self._router.snapshot, sends_copies=True)


def _accepts_due(listener: socket) -> int:
    """How many clients to accept. Asking costs less than an accept() that finds none."""
    try:
        info = listener.getsockopt(IPPROTO_TCP, TCP_INFO, _QUEUE_LENGTH.size)
    except OSError:
        return 1  # --check-config listens on a unix socket.
    return min(_QUEUE_LENGTH.unpack(info)[0], _ACCEPTS_PER_TURN) or 1


def _receive(client: Client, size: int, flags: int) -> bytes:
    try:
        data = client.recv(size, flags)
    except BlockingIOError:
        raise
    except OSError as error:
        raise EOFError from error
    if not data:
        raise EOFError
    return data
