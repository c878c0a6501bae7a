"""A waiting client, and the mark on its socket which says that no daemon has it yet.

Copies of a descriptor share its flags, so the supervisor sees the mark even if the worker died in
the middle of a handoff. The mark is O_APPEND, which has no effect on a socket.
"""

from __future__ import annotations

import fcntl
import os
from typing import NamedTuple


class WaitingClient(NamedTuple):
    """What another worker needs to go on holding a client. The times are monotonic."""

    descriptor: int
    endpoint: str
    since: float
    deadline: float


def set_waiting_mark(descriptor: int) -> None:
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_APPEND)


def clear_waiting_mark(descriptor: int) -> None:
    fcntl.fcntl(descriptor, fcntl.F_SETFL, 0)


def has_waiting_mark(descriptor: int) -> bool:
    return bool(fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND)
