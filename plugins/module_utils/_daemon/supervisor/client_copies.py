"""Copies of one worker's waiting clients, kept unread in case that worker dies."""

from __future__ import annotations

import os
import resource

from ..shared.channel import CLOSED, Channel
from ..shared.waiting_client import WaitingClient, has_waiting_mark

_SPARE_DESCRIPTORS = 32


class ClientCopies:
    """The copies have a channel of their own, so that closing it drops those on their way too."""

    def __init__(self) -> None:
        self.channel: Channel | None = None
        self.requested = False
        self._copies: dict[int, WaitingClient] = {}  # by the descriptor's number in the worker

    def request(self, worker: Channel) -> None:
        """Ask for a copy of every client that waits, now or later."""
        near, far = Channel.pair()
        if worker.send("send_copies", far.fileno()):
            self.channel, self.requested = near, True
        else:
            near.close()
        far.close()

    def receive(self) -> bool:
        """Deal with one message. False if there is none."""
        message = self.channel.receive() if self.channel else None
        if message is None:
            return False
        if message["type"] == CLOSED:
            self._close_channel()
        elif message["type"] == "close":
            for number in message["numbers"]:
                self._close(number)
        elif message["descriptor"] is not None:
            self._keep(WaitingClient(*message["client"]), message["descriptor"])
        return True

    def take_waiting(self) -> list[WaitingClient]:
        """The clients that a dead worker did not hand off or close. The caller closes them."""
        while self.receive():
            pass
        waiting = [key for key, copy in self._copies.items() if has_waiting_mark(copy.descriptor)]
        taken = [self._copies.pop(number) for number in waiting]
        self.drop()
        return taken

    def drop(self) -> None:
        self.requested = False
        self._close_channel()
        for number in list(self._copies):
            self._close(number)

    def _keep(self, client: WaitingClient, descriptor: int) -> None:
        self._close(client.descriptor)
        # The kernel gives out the lowest free number, so this leaves the highest for our own work.
        if descriptor < resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_DESCRIPTORS:
            self._copies[client.descriptor] = client._replace(descriptor=descriptor)
        else:
            os.close(descriptor)

    def _close(self, number: int) -> None:
        if copy := self._copies.pop(number, None):
            os.close(copy.descriptor)

    def _close_channel(self) -> None:
        if self.channel:
            self.channel.close()
            self.channel = None
