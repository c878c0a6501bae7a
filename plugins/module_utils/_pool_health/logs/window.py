"""Streams the known messages in the part of one log that is newer than a moment."""

from __future__ import annotations

import codecs
import io
import itertools
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from .messages import Repeats, find_messages, has_trouble, line_pattern
from .stamps import Clock
from .unpack import BLOCK, COMPRESSED, Unpacker

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_PEEK = 1 << 14  # bytes that are searched for a line with a time
_LONGEST_LINE = 1 << 13
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}[mK]")
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Window:
    def __init__(self, path: Path, clock: Clock, cutoff: float | None, unpacker: Unpacker) -> None:
        self._path, self._clock, self._cutoff, self._unpacker = path, clock, cutoff, unpacker
        self._is_recent: bool | None = None  # of the latest stamp; lines without one follow it
        self.is_log = False  # it has a stamp, or a line that we know
        self.has_lines = False  # within the window
        self.has_undated_trouble = False
        self.bytes_read = 0

    def __iter__(self) -> Iterator[Repeats]:
        pieces = self._pieces()
        first = next(pieces, b"")
        pieces = itertools.chain([first], pieces)
        if first.startswith(_UTF16_MARKS):
            pieces = map(str.encode, codecs.iterdecode(pieces, "utf-16", "replace"))
        for block in _whole_lines(pieces):
            self.bytes_read += len(block)
            pattern = self._pattern_for(block)
            if not self.is_log:
                self.is_log = self._first_stamp(block) is not None or has_trouble(block, pattern)
            if recent := self._recent_part(block, pattern):
                self.has_lines = True
                yield from find_messages(recent, pattern)

    def _pieces(self) -> Iterator[bytes]:
        if self._path.suffix.lower() not in COMPRESSED:
            with self._path.open("rb") as file:
                file.seek(0 if file.read(2) in _UTF16_MARKS else self._find_start(file))
                yield from iter(partial(file.read, BLOCK), b"")
        elif self._path.stat().st_mtime >= (self._cutoff or 0):
            yield from self._unpacker.pieces(self._path)
        else:  # It was packed before the window began.
            self.is_log = True

    def _pattern_for(self, block: bytes) -> re.Pattern[bytes]:
        """The quick pattern where the lines begin as HTCondor's do by default."""
        lines = block[:_PEEK].split(b"\n")
        stamp = next(filter(None, map(self._clock.stamp_of, lines)), None)
        is_plain = stamp is not None and not re.search("[A-Za-z]", stamp)
        return line_pattern(None if is_plain else self._clock.site_pattern)

    def _find_start(self, file: io.BufferedIOBase) -> int:
        """Step back from the end, twice as far each time, to a line that is too old."""
        size, distance = file.seek(0, io.SEEK_END), _PEEK
        while self._cutoff is not None and distance < size:
            file.seek(size - distance)
            partial_line, _newline, lines = file.read(_PEEK).partition(b"\n")
            stamp = self._first_stamp(lines)
            if stamp is not None and stamp < self._cutoff:
                self._is_recent = False
                return size - distance + len(partial_line) + 1
            distance *= 2
        return 0

    def _recent_part(self, block: bytes, pattern: re.Pattern[bytes]) -> bytes:
        if self._cutoff is None:
            return block
        ends = self._first_stamp(block), self._stamp_in(block[-_PEEK:].split(b"\n")[:0:-1])
        verdicts = {None if stamp is None else stamp >= self._cutoff for stamp in ends}
        if self._is_recent is not None and verdicts == {self._is_recent}:
            return block if self._is_recent else b""
        kept, undated = [], []
        for line in block.split(b"\n"):
            if (stamp := self._clock.read(line)) is not None:
                self._is_recent = stamp >= self._cutoff
            if self._is_recent:
                kept.append(line)
            elif self._is_recent is None:
                undated.append(line)
        self.has_undated_trouble |= has_trouble(b"\n".join(undated), pattern)
        return b"\n".join(kept)

    def _first_stamp(self, block: bytes) -> float | None:
        return self._stamp_in(block[:_PEEK].split(b"\n"))

    def _stamp_in(self, lines: list[bytes]) -> float | None:
        return next(filter(None, map(self._clock.read, lines)), None)


def _whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for piece in pieces:
        text = rest + (piece if b"\n" in piece else piece.replace(b"\r", b"\n"))
        end = max(text.rfind(b"\n") + 1, len(text) - _LONGEST_LINE)
        rest = text[end:]
        yield _as_written(text[:end])
    yield _as_written(rest)


def _as_written(text: bytes) -> bytes:
    """Without what a terminal or a mail program adds: colours, and spaces that do not break."""
    text = _COLOUR.sub(b"", text) if b"\x1b" in text else text
    return text.replace(b"\xc2\xa0", b" ") if b"\xc2" in text else text
