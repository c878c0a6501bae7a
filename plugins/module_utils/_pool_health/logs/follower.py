"""Follows a file that grows by lines, and that is replaced now and then."""

from __future__ import annotations

import contextlib
import os
from typing import BinaryIO

AT_ONCE = 1 << 22  # bytes


class Follower:
    def __init__(self) -> None:
        self._file: BinaryIO | None = None
        self.is_live = False  # All that the file had when it was opened has been read.
        self._has_caught_up = False

    def new_lines(self, path: str) -> bytes:
        """Whole lines. A file that has been replaced is read to its end first."""
        self.is_live, lines = self._has_caught_up, b""
        with contextlib.suppress(OSError):
            lines = self._read()
            if not lines and not self._is_at(path):
                self._open(path)
                lines = self._read()
            self._has_caught_up |= len(lines) < AT_ONCE / 2
        return lines

    @property
    def is_open(self) -> bool:
        return self._file is not None

    @property
    def has_just_caught_up(self) -> bool:
        return self._has_caught_up and not self.is_live

    def _read(self) -> bytes:
        if not self._file:
            return b""
        lines = b"".join(self._file.readlines(AT_ONCE))
        whole = lines[: lines.rfind(b"\n") + 1]
        self._file.seek(len(whole) - len(lines), os.SEEK_CUR)
        return whole

    def _is_at(self, path: str) -> bool:
        return bool(self._file and os.path.samestat(os.fstat(self._file.fileno()), os.stat(path)))

    def _open(self, path: str) -> None:
        if self._file:
            self._file.close()
        self._file, self.is_live, self._has_caught_up = None, False, False
        # The condor account owns it, and a pipe in its place must not hold us.
        self._file = open(os.open(path, os.O_NONBLOCK), "rb")  # noqa: SIM115
