"""Sends the supervisor a copy of each waiting client, and tells it when to close one."""

from __future__ import annotations

import select
import socket
from collections import OrderedDict
from collections.abc import Iterable
from itertools import islice

from ..shared.channel import Channel
from ..shared.waiting_client import WaitingClient

_COPIES_PER_TURN = 32
_CLOSES_PER_MESSAGE = 500
# Room for about ten messages: a copy on its way counts among the account's descriptors in flight.
_BUFFER = 4096


class CopySender:
    """Never blocks: what does not fit in the channel is sent on a later turn."""

    def __init__(self, epoll: select.epoll) -> None:
        self._epoll = epoll
        self._channel: Channel | None = None
        self._to_send: OrderedDict[int, WaitingClient] = OrderedDict()
        self._to_close: set[int] = set()
        self.has_work = False

    def start_over(self, descriptor: int, waiting: Iterable[WaitingClient]) -> None:
        """Use a new channel, behind which the supervisor has no copies."""
        if self._channel:
            self._epoll.unregister(self._channel)
            self._channel.close()
        link = socket.socket(fileno=descriptor)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER)
        self._channel = Channel(link)
        self._epoll.register(link, select.EPOLLOUT | select.EPOLLET)  # Only to wake the loop.
        self._to_send = OrderedDict((each.descriptor, each) for each in waiting)
        self._to_close.clear()
        self.has_work = True

    def add(self, client: WaitingClient) -> None:
        self._to_send[client.descriptor] = client
        self.has_work = True

    def remove(self, descriptor: int) -> None:
        if self._to_send.pop(descriptor, None) is None:
            self._to_close.add(descriptor)
            self.has_work = True

    def flush(self) -> None:
        if self._channel is None:
            return
        # Closes go first, since a new client may have the number of one that has gone.
        while numbers := list(islice(self._to_close, _CLOSES_PER_MESSAGE)):
            if not self._channel.send("close", numbers=numbers):
                return
            self._to_close.difference_update(numbers)
        for client in list(islice(self._to_send.values(), _COPIES_PER_TURN)):
            if not self._channel.send("keep", client.descriptor, client=client):
                return
            del self._to_send[client.descriptor]
        self.has_work = bool(self._to_send)
