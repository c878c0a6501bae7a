"""Fork a child that shares nothing with the supervisor but the descriptors named."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import signal
from collections.abc import Callable, Collection

_SET_PARENT_DEATH_SIGNAL = 1
_SET_NAME = 15
_prctl = ctypes.CDLL(None).prctl


def name_process(name: str) -> None:
    """Set the name that `ps`, `top` and `ss -p` show."""
    _prctl(_SET_NAME, name.encode())


def die_with_parent() -> None:
    """Have the kernel kill this process, even if it hangs. A change of user undoes it."""
    _prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))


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
        # Not closerange: before Python 3.10 it tries each number, and a limit can be 2**30.
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, *keep}:
            with contextlib.suppress(OSError):
                os.close(descriptor)
        name_process(name)
        work()
        status = 0
    finally:
        os._exit(status)
