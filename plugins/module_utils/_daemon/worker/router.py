"""Hands off a client whose endpoint is known, or puts it in the waiting room, or closes it."""

from __future__ import annotations

import errno
import os
import select

from ..._cedar.sinful import find_sinful
from ..shared.channel import Channel
from ..shared.counters import PORT, Snapshot, counts_for
from ..shared.passed_socket import peer_of
from ..shared.waiting_client import WaitingClient
from ..shared.worker_settings import Identity, Routing
from .client_sockets import Client
from .descriptors_in_flight import InFlight
from .handoff import WORTH_RETRYING, Endpoint, Endpoints, Handoff
from .log_limiter import LogLimiter
from .waiting_room import WaitingRoom


class Router:
    def __init__(
        self,
        routing: Routing,
        identity: Identity,
        channel: Channel,
        epoll: select.epoll,
        descriptor_limit: int,
    ) -> None:
        self._max_waiting, self._addresses = routing.max_waiting, identity.addresses
        self._channel = channel
        self.snapshot: Snapshot = {}
        self.port_counts = counts_for(self.snapshot, PORT)
        self.troubles = LogLimiter(self._log)
        self.in_flight = InFlight(descriptor_limit)
        self._endpoints = Endpoints(identity.cookie, self.snapshot)
        audit = (lambda record: channel.send("audit", **record)) if routing.audited else None
        self._deliver = Handoff(routing.socket_folder, self.in_flight, audit).deliver
        self.room = WaitingRoom(epoll, self._deliver, self._log, self.port_counts)

    def route(self, client: Client, name: bytes, caller: bytes, deadline: int) -> None:
        if caller.find(name) >= 0 and self._calls_itself(name, caller):
            # Passing it on would leave the daemon waiting for its own answer.
            self.reject(client, f"{name.decode()} asked to connect to itself")
            return
        endpoint = self._endpoints[name]
        error = errno.EAGAIN if name in self.room.queued else self._deliver(endpoint, client)
        if not error:
            os.close(client.descriptor)  # as client.close(), with one call less
        elif error in WORTH_RETRYING:
            self._hold(endpoint, client, deadline, error)
        else:
            self._fail(endpoint, client, error)

    def adopt(self, client: Client, waiting: WaitingClient) -> None:
        """Go on holding a client of a worker that died."""
        endpoint = self._endpoints[waiting.endpoint.encode()]
        self.room.add(endpoint, client, waiting.since, waiting.deadline, errno.EAGAIN)

    def reject(self, client: Client, reason: str) -> None:
        self.port_counts["malformed"] += 1
        self.troubles.note("malformed", f"rejected request from {peer_of(client)}: {reason}")
        client.close()

    def _hold(self, endpoint: Endpoint, client: Client, deadline: int, error: int) -> None:
        self.room.hold(endpoint, client, deadline, error)
        if len(self.room.waiters) > self._max_waiting:
            self.room.refuse_one()
            self.troubles.note(
                "full",
                f"overloaded: {self._max_waiting} clients are waiting, refusing the latest of the"
                " longest line (POOLNET_SHARED_PORT_MAX_WAITING)",
            )

    def _fail(self, endpoint: Endpoint, client: Client, error: int) -> None:
        name = endpoint.name.decode()
        # Another user's socket on disk may be closed to us; the supervisor can try it as root.
        if error != errno.EACCES or not self._channel.send("pass", client.fileno(), endpoint=name):
            endpoint.counts["absent"] += 1
            self.troubles.note(
                "absent",
                f"failed to connect to {name} as requested by {peer_of(client)}:"
                f" no such endpoint: {os.strerror(error)} (err={error})",
            )
        client.close()

    def _calls_itself(self, name: bytes, caller: bytes) -> bool:
        claimed = find_sinful(caller.decode("latin-1"))
        if claimed is None or claimed.endpoint != name.decode():
            return False
        if claimed.primary.is_loopback:
            return any(claimed.primary.port == address.port for address in self._addresses)
        return claimed.primary in self._addresses

    def _log(self, line: str) -> None:
        self._channel.send("log", lines=[line])
