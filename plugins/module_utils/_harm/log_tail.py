"""A daemon's log, divided at one moment into what came before and what has come since."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Union

from .._condor.config import Config
from .._condor.syslog import MOST_LINES, Syslog, goes_to_syslog, senders_of
from .._node.changes import stat_of_file

_MOST_BEFORE, _MOST_SINCE = 1 << 20, 1 << 24
_LAST_WORDS = 1 << 16
_LINES_BEFORE = 5000  # of the journal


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


class JournalTail:
    """The same for a daemon that logs to syslog."""

    def __init__(self, daemon: str, config: Config) -> None:
        self._journal = Syslog(senders_of(config), daemon)
        self._newest, self._since = 0, ""
        self.before = self._new_lines(_LINES_BEFORE)
        self.exists = self._newest > 0

    def since(self) -> str:
        self._since += self._new_lines(MOST_LINES)
        return self._since

    def _new_lines(self, most: int) -> str:
        logged = self._journal.read(self._newest / 1e6, most)
        self._newest = max(self._newest, logged.newest)
        return b"".join(logged.texts.values()).decode(errors="replace")


Tail = Union[LogTail, JournalTail]


def tail_of(daemon: str, config: Config) -> Tail:
    """The config has that daemon's log, such as SCHEDD_LOG, and SYSLOG_SETTINGS."""
    if goes_to_syslog(config, f"{daemon}_LOG"):
        return JournalTail(daemon, config)
    return LogTail(config.text(f"{daemon}_LOG"))


def starters_last_words(config: Config) -> str:
    """Each slot has a file of its own."""
    if goes_to_syslog(config, "STARTER_LOG"):
        return JournalTail("STARTER", config).before
    path = Path(config.text("STARTER_LOG", "/nowhere"))
    return "".join(_last_of(each, _LAST_WORDS) for each in path.parent.glob(f"{path.name}*"))


def _last_of(path: Path, size: int) -> str:
    status = stat_of_file(path)
    return _read(path, max(0, status.st_size - size)) if status else ""


def _read(path: Path, start: int, most: int = _MOST_SINCE) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        file.seek(start)
        return file.read(most).decode(errors="replace")
    return ""
