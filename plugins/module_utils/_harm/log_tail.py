"""A daemon's log, divided at one moment into what came before and what has come since."""

from __future__ import annotations

import contextlib
from pathlib import Path

from .._node.changes import stat_of_file

_MOST_BEFORE, _MOST_SINCE = 1 << 20, 1 << 24


class LogTail:
    def __init__(self, path: str) -> None:
        self.path = Path(path or "/")
        status = stat_of_file(self.path)
        self.exists = status is not None
        self._inode, self._offset = (status.st_ino, status.st_size) if status else (0, 0)
        start = max(0, self._offset - _MOST_BEFORE)
        self.before = _read(self.path, start, self._offset - start)

    def since(self) -> str:
        """Through a rotation too."""
        with contextlib.suppress(OSError):
            if self.path.stat().st_ino == self._inode:
                return _read(self.path, self._offset)
            rotated = self.path.parent.glob(f"{self.path.name}.*")
            old = (each for each in rotated if each.stat().st_ino == self._inode)
            return "".join(_read(each, self._offset) for each in old) + _read(self.path, 0)
        return ""


def _read(path: Path, start: int, most: int = _MOST_SINCE) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(start)
        return file.read(most).decode(errors="replace")
    return ""
