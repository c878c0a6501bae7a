"""Counts the lines that match each signature, in memory that does not grow with the log."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .signatures import SIGNATURES, Signature
from .stamps import Clock, show_time

MAX_SUBJECTS = 200  # for each signature; the rest are counted together
OTHERS = "others"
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


def has_signature(block: bytes) -> bool:
    return any(each.start in block and each.pattern.search(block) for each in SIGNATURES)


class _Run:
    """A sighting within one file. Its lines are decoded only when the file ends."""

    __slots__ = ("amount", "count", "first_line", "last_line")

    def __init__(self, line: bytes) -> None:
        self.count = self.amount = 0
        self.first_line = self.last_line = line


class Tally:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sightings: dict[tuple[str, str, str], Sighting] = {}
        self._subjects: dict[str, set[bytes]] = {each.name: set() for each in SIGNATURES}
        self._runs: dict[tuple[str, bytes], _Run] = {}

    @property
    def sightings(self) -> list[Sighting]:
        return list(self._sightings.values())

    def add_file(self, log: str, blocks: Iterable[bytes]) -> None:
        starts = {each.start for each in SIGNATURES}
        try:
            for block in blocks:
                offsets = {start: block.find(start) for start in starts}
                for signature in SIGNATURES:
                    if (offset := offsets[signature.start]) >= 0:
                        self._add_matches(signature, block, offset)
        finally:
            self._end_file(log)

    def _add_matches(self, signature: Signature, block: bytes, offset: int) -> None:
        # In a storm every line matches, so nothing here takes a Python step for each line.
        matches = list(signature.pattern.finditer(block, offset))
        keys = list(map(re.Match.groups, matches))
        firsts = dict(zip(reversed(keys), reversed(matches)))
        lasts = dict(zip(keys, matches))
        known = self._subjects[signature.name]
        ends: dict[_Run, int] = {}
        for key, count in Counter(keys).items():
            if len(known) < MAX_SUBJECTS:
                known.add(key[0])
            name = signature.name, key[0] if key[0] in known else OTHERS.encode()
            run = self._runs.get(name)
            if run is None:
                run = self._runs[name] = _Run(_line_at(block, firsts[key].start()))
            run.count += count
            run.amount += count * sum(map(int, key[1:]))
            ends[run] = max(ends.get(run, 0), lasts[key].start())
        for run, position in ends.items():
            run.last_line = _line_at(block, position)

    def _end_file(self, log: str) -> None:
        for (signature, subject), run in self._runs.items():
            key = signature, printable(subject.decode(errors="replace")), log
            sighting = self._sightings.setdefault(key, Sighting(*key))
            sighting.count += run.count
            sighting.amount += run.amount
            first, last = self._clock.read(run.first_line), self._clock.read(run.last_line)
            if (last or 0) >= (sighting.last or 0):
                sighting.sample = printable(run.last_line.decode("utf-8-sig", "replace"))
            if times := list(filter(None, (first, last, sighting.first, sighting.last))):
                sighting.first, sighting.last = min(times), max(times)
        self._runs = {}


def _line_at(block: bytes, position: int) -> bytes:
    start = block.rfind(b"\n", 0, position) + 1
    if position - start > _LINE_SIZE:
        start = position
    return block[start : position + _LINE_SIZE].partition(b"\n")[0]
