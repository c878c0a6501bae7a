"""Work that may block or grow is done in a child process, so that the watcher goes on looking."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import time
import traceback
from collections.abc import Callable
from typing import Generic, TypeVar

from ..._node.errors import NodeError
from ..._text import printable

Result = TypeVar("Result")


class Errand(Generic[Result]):
    def __init__(self, work: Callable[[], Result], seconds: float) -> None:
        self._deadline, self._received = time.monotonic() + seconds, b""
        self._pipe, theirs = os.pipe()
        try:
            self._pid = os.fork()
            if not self._pid:
                _do(work, theirs)
        except OSError:
            os.close(self._pipe)
            raise
        finally:
            os.close(theirs)
        os.set_blocking(self._pipe, False)

    def fileno(self) -> int:
        return self._pipe

    def is_done(self) -> bool:
        try:
            while data := os.read(self._pipe, 1 << 16):
                self._received += data
        except BlockingIOError:
            return time.monotonic() > self._deadline
        return True

    def result(self) -> Result:
        """If it is late, this ends it and its tools. Raises NodeError if it gave no result."""
        os.close(self._pipe)
        if time.monotonic() > self._deadline and not self._received:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGKILL)
        try:
            failure, result = pickle.loads(self._received)  # noqa: S301 - from our own child
        except (pickle.UnpicklingError, EOFError):
            raise NodeError("it did not finish") from None
        if failure:
            raise NodeError(failure)
        return result  # type: ignore[no-any-return]


def reap() -> None:
    """Those that have ended. One that is stuck on a dead disk cannot be waited for."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _do(work: Callable[[], object], pipe: int) -> None:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        try:
            answer = pickle.dumps(("", work()))
        except NodeError as error:
            answer = pickle.dumps((printable(str(error)), None))
        except Exception:  # noqa: BLE001 - The watcher says so, and goes on.
            answer = pickle.dumps((printable(traceback.format_exc(-2)), None))
        with open(pipe, "wb") as file:
            file.write(answer)
    finally:
        os._exit(0)
