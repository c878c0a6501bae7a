"""Repeats a test in a thread of its own, so that one which hangs holds nothing else up."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from ..._probe.services import Failure

_TRIES, _BETWEEN_TRIES = 3, 0.05
_BETWEEN_TESTS = 0.5
_HUNG = 20


class Trouble(NamedTuple):
    server: str
    why: str
    since: float


class Check:
    """It tests when it is prompted, and every `pause` seconds while that fails or is routine."""

    def __init__(
        self, server: str, test: Callable[[], Failure | None], pause: float, *, is_routine: bool
    ) -> None:
        self._server, self._test, self._pause, self._is_routine = server, test, pause, is_routine
        self._prompted = threading.Event()
        self._trouble: Trouble | None = None
        self._began: tuple[float, float] | None = None  # by the monotonic clock and the wall's
        threading.Thread(target=self._repeat, daemon=True).start()

    def prompt(self) -> None:
        self._prompted.set()

    @property
    def trouble(self) -> Trouble | None:
        began = self._began
        if began and not self._trouble and time.monotonic() - began[0] > _HUNG:
            self._trouble = Trouble(self._server, f"has given no answer in {_HUNG} s", began[1])
        return self._trouble

    def _repeat(self) -> None:
        if not self._is_routine:
            self._prompted.wait()
        while True:
            self._prompted.clear()
            began = self._began = time.monotonic(), time.time()
            failure = self._confirmed_failure()
            since = self._trouble.since if self._trouble else began[1]
            self._began, self._trouble = None, failure and Trouble(*failure, since)
            time.sleep(_BETWEEN_TESTS)
            # At random, so that workers which started together do not call together.
            pause = self._pause * random.uniform(0.7, 1) - _BETWEEN_TESTS  # noqa: S311
            self._prompted.wait(pause if self._is_routine or failure else None)

    def _confirmed_failure(self) -> Failure | None:
        """A server that is known to fail is spared the second and third try."""
        for _ in range(0 if self._trouble else _TRIES - 1):
            if not self._test():
                return None
            time.sleep(_BETWEEN_TRIES)
        return self._test()
