"""Keeps two runs, or a run and a rollback, from changing a node at once."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator

# A folder that is always there and that only root can open: the lock leaves no file behind, and
# no user can hold it against us.
LOCK = "/root"


def is_free() -> bool:
    """Whether no run is at work on this node just now. Raises OSError without root."""
    descriptor = os.open(LOCK, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    finally:
        os.close(descriptor)
    return True


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    descriptor = os.open(LOCK, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
