"""Counts known messages in bursts, in memory that does not grow with the log."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..._text import printable
from .bursts import OTHERS, Burst
from .messages import Repeats
from .shadows import Shadows
from .signatures import OF_JOBS, OF_STARTERS
from .stamps import Clock

MAX_SUBJECTS = 200  # for each signature; the rest are counted together
_MAX_BURSTS = 30  # for each subject in a file; the oldest are merged
_BURST_PAUSE = 10


@dataclass
class _Run:
    first: float
    last: float
    count: int
    amount: int
    peak: int
    last_line: bytes

    def absorb(self, other: _Run) -> None:
        if other.last >= self.last:
            self.last, self.last_line = other.last, other.last_line
        self.first = min(self.first, other.first) or self.first or other.first
        self.count += other.count
        self.amount += other.amount
        self.peak = max(self.peak, other.peak)


class Tally:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._subjects: dict[str, set[tuple[bytes, bytes]]] = {}
        self._bursts: list[Burst] = []
        self._shadows = Shadows()

    @property
    def bursts(self) -> list[Burst]:
        return self._bursts + self._shadows.bursts()

    def add_file(self, log: str, messages: Iterable[Repeats]) -> None:
        bursts: dict[tuple[str, bytes, bytes], list[_Run]] = {}
        is_starters = log.startswith("Starter")
        try:
            for (signature, subject, detail, amount), count, first, last, message in messages:
                start, end = self._clock.read(first) or 0, self._clock.read(last) or 0
                if is_starters and not (end and signature in OF_STARTERS):
                    continue
                if signature in OF_JOBS:
                    # A starter tells of one failed transfer in several lines, with no job's id.
                    if not is_starters or message.startswith(b"Failed to transfer"):
                        line = (last + message).decode("utf-8-sig", "replace")
                        self._shadows.add(log, signature, line, end, count)
                    continue
                burst = _Run(start, end, count, count * amount, amount, last + message)
                _append(bursts.setdefault(self._key(signature, subject, detail), []), burst)
        finally:  # What came before the damage in a file still counts.
            self._bursts += (
                Burst(
                    signature,
                    _text(subject),
                    log,
                    count=each.count,
                    amount=each.amount,
                    first=each.first or None,
                    last=each.last or None,
                    sample=_text(each.last_line),
                    peak=each.peak,
                    detail=_text(detail),
                )
                for (signature, subject, detail), found in bursts.items()
                for each in found
            )

    def _key(self, signature: str, subject: bytes, detail: bytes) -> tuple[str, bytes, bytes]:
        known = self._subjects.setdefault(signature, set())
        if len(known) < MAX_SUBJECTS:
            known.add((subject, detail))
        if (subject, detail) in known:
            return signature, subject, detail
        return signature, OTHERS.encode(), b""


def _append(bursts: list[_Run], new: _Run) -> None:
    if bursts and new.first <= bursts[-1].last + _BURST_PAUSE:
        bursts[-1].absorb(new)
        return
    bursts.append(new)
    if len(bursts) > _MAX_BURSTS:
        bursts[0].absorb(bursts.pop(1))


def _text(data: bytes) -> str:
    return printable(data.decode("utf-8-sig", "replace"))
