"""Keeps stalled endpoints from using up the descriptors that may be in flight.

The kernel refuses to pass a descriptor once a user has more of them passed but not yet received
than the sender's descriptor limit. So we keep every Nth unix connection open as a marker: queues
are first in, first out, and a marker that has been read proves that all before it were.
"""

from __future__ import annotations

import fcntl
import termios
from _socket import socket
from collections import deque

_NOTHING_UNREAD = bytes(4)


class InFlight:
    def __init__(self, descriptor_limit: int) -> None:
        self.marker_interval = max(4, min(32, descriptor_limit // 64))
        self.throttled: set[bytes] = set()
        # The other half is for endpoints that keep up, and for the account's other processes.
        self._budget = descriptor_limit // 2 // self.marker_interval
        self._markers: dict[bytes, deque[socket]] = {}
        self.count = 0

    def mark(self, endpoint: bytes, link: socket) -> None:
        self._release(endpoint)
        self._markers.setdefault(endpoint, deque()).append(link)
        self.count += 1
        if self.count > self._budget:
            self.release_all()
        if self._is_over_share(endpoint):
            self.throttled.add(endpoint)

    def must_wait(self, endpoint: bytes) -> bool:
        """Whether a throttled endpoint has yet to catch up."""
        self._release(endpoint)
        return endpoint in self.throttled

    def release_all(self) -> None:
        for endpoint in list(self._markers):
            self._release(endpoint)

    def _is_over_share(self, endpoint: bytes) -> bool:
        return self.count > self._budget and len(self._markers.get(endpoint, ())) > 1

    def _release(self, endpoint: bytes) -> None:
        markers = self._markers.get(endpoint)
        while markers and fcntl.ioctl(markers[0], termios.TIOCOUTQ, bytes(4)) == _NOTHING_UNREAD:
            markers.popleft().close()
            self.count -= 1
        if not markers:
            self._markers.pop(endpoint, None)
        if not self._is_over_share(endpoint):
            self.throttled.discard(endpoint)
