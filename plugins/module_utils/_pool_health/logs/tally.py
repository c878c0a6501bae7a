"""Counts the lines that match each signature, in memory that does not grow with the log."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .signatures import SIGNATURES, Signature
from .stamps import Clock, show_time

MAX_SUBJECTS = 200  # for each signature; the rest are counted together
OTHERS = "others"
_OTHERS = OTHERS.encode()
_LINE_SIZE = 2000
_SAMPLE_SIZE = 400
# The cookie or a key, even cut short; a token; the secret end of a claim id.
_SECRET = re.compile(r"[0-9a-fA-F]{20,}|eyJ[\w.-]{10,}|(?<=#)\[\S+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e]")


@dataclass
class Sighting:
    """The lines of one signature about one subject, in one kind of log."""

    signature: str
    subject: str
    log: str
    count: int = 0
    amount: int = 0
    first: float | None = None
    last: float | None = None
    sample: str = ""
    peak: int = 0  # the largest amount in one line


def printable(text: str) -> str:
    return _CONTROL.sub(" ", _SECRET.sub("<hidden>", text)).strip()[:_SAMPLE_SIZE]


def describe(sightings: Iterable[Sighting]) -> dict[str, Any]:
    """A finding's evidence from the logs. Empty if there is none."""
    found = sorted(sightings, key=lambda each: each.last or 0)
    if not found:
        return {}
    return {
        "lines": sum(each.count for each in found),
        "logs": sorted({each.log for each in found})[:10],
        "first": show_time(min((each.first for each in found if each.first), default=None)),
        "last": show_time(found[-1].last),
        "sample": found[-1].sample,
    }


def when(facts: dict[str, Any]) -> str:
    first, last = facts["first"], facts["last"]
    return f"at {last}" if first == last else f"from {first} to {last}"


def has_signature(block: bytes) -> bool:
    return any(each.clues[0] in block and each.pattern.search(block) for each in SIGNATURES)


class _Run:
    """The lines about one subject in one file. They are decoded only when the file ends."""

    __slots__ = ("amount", "count", "first_line", "last_line", "peak")

    def __init__(self) -> None:
        self.count = self.amount = self.peak = 0
        self.first_line = self.last_line = b""


class _Counter:
    """Counts one signature in one file.

    In a storm every line matches, so no Python step is taken for a line: a subject's first and last
    lines are looked for only in the blocks where it appears and disappears.
    """

    def __init__(self, signature: Signature, known: set[bytes]) -> None:
        self.signature, self._known = signature, known
        self.runs: dict[bytes, _Run] = {}
        self._block = b""
        self._in_block: set[bytes] = set()

    def add(self, block: bytes) -> None:
        subjects = set()
        for (named, *amounts), count in self.signature.matches(block):
            if len(self._known) < MAX_SUBJECTS:
                self._known.add(named)
            subject = named if named in self._known else _OTHERS
            run = self.runs.get(subject) or self.runs.setdefault(subject, _Run())
            run.count += count
            if amounts:
                amount = sum(map(int, amounts))
                run.amount += count * amount
                run.peak = max(run.peak, amount)
            subjects.add(subject)
        if gone := self._in_block - subjects:
            for subject, position in self._positions(gone)[::-1]:
                if subject in gone:
                    gone.remove(subject)
                    self.runs[subject].last_line = _line_at(self._block, position)
        self._block, self._in_block = block, subjects
        if new := {subject for subject in subjects if not self.runs[subject].first_line}:
            for subject, position in self._positions(new):
                run = self.runs[subject]
                run.first_line = run.first_line or _line_at(block, position)

    def skip(self) -> None:
        """Take note of a block with no match, or of the end."""
        if self._in_block:
            self.add(b"")

    def _positions(self, subjects: set[bytes]) -> list[tuple[bytes, int]]:
        return [
            (subject, match.start())
            for match in self.signature.pattern.finditer(self._block)
            if (subject := match[1] if match[1] in self._known else _OTHERS) in subjects
        ]


class Tally:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sightings: dict[tuple[str, str, str], Sighting] = {}
        self._subjects: dict[str, set[bytes]] = {each.name: set() for each in SIGNATURES}

    @property
    def sightings(self) -> list[Sighting]:
        return list(self._sightings.values())

    def add_file(self, log: str, blocks: Iterable[bytes]) -> None:
        counters = [_Counter(each, self._subjects[each.name]) for each in SIGNATURES]
        try:
            for block in blocks:
                holds = functools.cache(block.__contains__)
                for counter in counters:
                    if all(map(holds, counter.signature.clues)):
                        counter.add(block)
                    else:
                        counter.skip()
        finally:
            for counter in counters:
                counter.skip()
                for subject, run in counter.runs.items():
                    self._merge(counter.signature.name, subject, log, run)

    def _merge(self, signature: str, subject: bytes, log: str, run: _Run) -> None:
        key = signature, printable(subject.decode(errors="replace")), log
        sighting = self._sightings.setdefault(key, Sighting(*key))
        sighting.count += run.count
        sighting.amount += run.amount
        sighting.peak = max(sighting.peak, run.peak)
        first, last = self._clock.read(run.first_line), self._clock.read(run.last_line)
        if (last or 0) >= (sighting.last or 0):
            sighting.sample = printable(run.last_line.decode("utf-8-sig", "replace"))
        if times := list(filter(None, (first, last, sighting.first, sighting.last))):
            sighting.first, sighting.last = min(times), max(times)


def _line_at(block: bytes, position: int) -> bytes:
    start = block.rfind(b"\n", 0, position) + 1
    if position - start > _LINE_SIZE:
        start = position
    return block[start : position + _LINE_SIZE].partition(b"\n")[0]
