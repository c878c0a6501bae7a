"""Fork a child that shares nothing with the supervisor but the descriptors named."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
from collections.abc import Callable, Collection


def name_process(name: str) -> None:
    """Set the name that `ps`, `top` and `ss -p` show."""
    with (
        contextlib.suppress(OSError),
        open("/proc/thread-self/comm", "w", encoding="ascii") as comm,
    ):
        comm.write(name)


def spawn(name: str, work: Callable[[], None], keep: Collection[int]) -> int:
    """Run `work` in a child, which exits with 0 if it returns and 1 if it raises."""
    pid = os.fork()
    if pid:
        return pid
    status = 1
    try:
        # Frozen objects are never collected: their pages stay shared with the supervisor, and
        # none of them closes a descriptor number that has been used again.
        gc.freeze()
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        first = 3
        for descriptor in (*sorted(keep), os.sysconf("SC_OPEN_MAX")):
            if first < descriptor:
                os.closerange(first, descriptor)
            first = descriptor + 1
        name_process(name)
        work()
        status = 0
    finally:
        os._exit(status)
