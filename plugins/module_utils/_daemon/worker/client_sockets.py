"""The worker's handles on its clients' sockets.

Making a socket object for each client would cost a system call and a tenth of a handoff. The
kernel reuses descriptor numbers, so there is one lasting object for each number.
"""

from __future__ import annotations

import os
from _socket import AF_INET6, SOCK_STREAM, socket

from ..shared.channel import rights


class Client(socket):
    """Stands for whichever client has this descriptor now. Close it once for each client."""

    __slots__ = ("descriptor", "rights")

    def __init__(self, descriptor: int) -> None:
        # The family only sizes the buffer for the peer's address, so the larger serves both.
        super().__init__(AF_INET6, SOCK_STREAM, 0, descriptor)
        self.descriptor, self.rights = descriptor, rights(descriptor)

    def close(self) -> None:
        os.close(self.descriptor)


class Clients(dict[int, Client]):
    """Never drop an entry: the object would close the descriptor of a later client."""

    def __missing__(self, descriptor: int) -> Client:
        client = self[descriptor] = Client(descriptor)
        return client
