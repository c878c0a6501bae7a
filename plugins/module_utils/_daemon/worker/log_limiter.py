"""Keeps a worker's log short: the first line of each kind of trouble, then a count a minute."""

from __future__ import annotations

import time
from collections.abc import Callable

SUMMARY_INTERVAL = 60


class LogLimiter:
    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        # For each trouble: when its summary is due, how often it recurred, the latest example.
        self._recent: dict[str, tuple[float, int, str]] = {}

    def note(self, trouble: str, line: str) -> None:
        if trouble in self._recent:
            due, count, _example = self._recent[trouble]
            self._recent[trouble] = (due, count + 1, line)
        else:
            self._recent[trouble] = (time.monotonic() + SUMMARY_INTERVAL, 0, "")
            self._write(f"SharedPortServer: {line}")

    def summarise(self, now: float) -> None:
        for trouble, (due, count, example) in list(self._recent.items()):
            if now < due:
                continue
            del self._recent[trouble]
            if count:
                self._recent[trouble] = (now + SUMMARY_INTERVAL, 0, "")
                self._write(f"SharedPortServer: {count} more like this, the latest: {example}")
