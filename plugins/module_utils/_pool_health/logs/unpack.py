"""Unpacks compressed logs, within limits: a few kilobytes can hold terabytes."""

from __future__ import annotations

import bz2
import gzip
import lzma
from collections.abc import Iterator
from functools import partial
from pathlib import Path

BLOCK = 1 << 20
COMPRESSED = frozenset({".gz", ".bz2", ".xz"})
# For all the compressed logs of one run. HTCondor rotates a log at 10 MB.
MAX_BYTES, MAX_LINES = 500_000_000, 5_000_000
MAX_MEMORY = 100_000_000  # `xz -9` needs 68 MB


class TooLargeError(Exception):
    """A compressed log is past a limit. The message says which."""


class Unpacker:
    def __init__(self) -> None:
        self._bytes = self._lines = 0

    def pieces(self, path: Path) -> Iterator[bytes]:
        for piece in _unpacked(path):
            self._bytes += len(piece)
            self._lines += piece.count(b"\n") or piece.count(b"\r")
            if self._bytes > MAX_BYTES or self._lines > MAX_LINES:
                raise TooLargeError(
                    f"cut off, as compressed logs are read up to {MAX_BYTES // 10**6} MB or"
                    f" {MAX_LINES:,} lines in all; unpack it"
                )
            yield piece


def _unpacked(path: Path) -> Iterator[bytes]:
    suffix = path.suffix.lower()
    if suffix == ".xz":
        yield from _unpacked_xz(path)
        return
    with gzip.GzipFile(path) if suffix == ".gz" else bz2.BZ2File(path) as file:
        yield from iter(partial(file.read, BLOCK), b"")


def _unpacked_xz(path: Path) -> Iterator[bytes]:
    """Not with LZMAFile, which takes as much memory as the file asks for."""
    with path.open("rb") as file:
        data = file.read(BLOCK)
        while data:  # A file may hold several streams.
            stream = lzma.LZMADecompressor(memlimit=MAX_MEMORY)
            while not stream.eof:
                if stream.needs_input and not (data := data or file.read(BLOCK)):
                    raise EOFError
                try:
                    yield stream.decompress(data, BLOCK)
                except lzma.LZMAError as error:
                    if "limit" not in str(error):
                        raise
                    raise TooLargeError(
                        f"needs over {MAX_MEMORY // 10**6} MB of memory; unpack it"
                    ) from None
                data = b""
            data = (stream.unused_data + file.read(BLOCK - len(stream.unused_data))).lstrip(b"\0")
