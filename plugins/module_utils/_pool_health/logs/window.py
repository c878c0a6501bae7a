"""Streams the part of one log that is newer than a moment, as blocks of whole lines."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from .stamps import Clock
from .tally import has_signature

READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)
_BLOCK = 1 << 20
_GLANCE = 1 << 14
_LONGEST_LINE = 1 << 13
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}[mK]")
_UNPACKERS: dict[str, Callable[[Path], io.BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


class Window:
    def __init__(self, path: Path, clock: Clock, cutoff: float | None) -> None:
        self._path, self._clock, self._cutoff = path, clock, cutoff
        self._is_recent: bool | None = None  # of the latest stamp; lines without one follow it
        self.is_log = False  # it has a stamp, or a line that we know
        self.has_lines = False  # within the window
        self.has_undated_trouble = False
        self.bytes_read = 0

    def __iter__(self) -> Iterator[bytes]:
        unpack = _UNPACKERS.get(self._path.suffix.lower())
        with unpack(self._path) if unpack else self._path.open("rb") as file:
            is_utf16 = file.read(2) in {codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE}
            file.seek(0 if unpack or is_utf16 else self._find_start(file))
            pieces: Iterable[bytes] = iter(partial(file.read, _BLOCK), b"")
            if is_utf16:
                pieces = map(str.encode, codecs.iterdecode(pieces, "utf-16", "replace"))
            for block in _whole_lines(pieces):
                self.bytes_read += len(block)
                if not self.is_log:
                    self.is_log = self._first_stamp(block) is not None or has_signature(block)
                if recent := self._recent_part(block):
                    self.has_lines = True
                    yield recent

    def _find_start(self, file: io.BufferedIOBase) -> int:
        """Step back from the end, twice as far each time, to a line that is too old."""
        size, distance = file.seek(0, io.SEEK_END), _GLANCE
        while self._cutoff is not None and distance < size:
            file.seek(size - distance)
            partial_line, _newline, glance = file.read(_GLANCE).partition(b"\n")
            stamp = self._first_stamp(glance)
            if stamp is not None and stamp < self._cutoff:
                self._is_recent = False
                return size - distance + len(partial_line) + 1
            distance *= 2
        return 0

    def _recent_part(self, block: bytes) -> bytes:
        if self._cutoff is None:
            return block
        ends = self._first_stamp(block), self._stamp_in(block[-_GLANCE:].split(b"\n")[:0:-1])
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
        self.has_undated_trouble |= has_signature(b"\n".join(undated))
        return b"\n".join(kept)

    def _first_stamp(self, block: bytes) -> float | None:
        return self._stamp_in(block[:_GLANCE].split(b"\n"))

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
