"""Reads what HTCondor's logs have gained since the last look."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..._condor.syslog import Syslog
from ..._node.changes import stat_of
from ..._node.journal import Senders
from ..logs.messages import find_messages, line_pattern
from ..logs.signatures import EVENTS, OF_STARTERS
from ..logs.stamps import Clock
from .targets import Targets

Position = tuple[int, int]  # an inode and an offset
_CURRENT_LOG = re.compile(r"(?!Tool)\w+Log(\.slot\w+)?")
_SAMPLE = 1 << 19  # of a log's new bytes. The diagnosis reads them all.
_END = 2048
_SAMPLE_LINES = 5000
_PATIENCE = 10
_PAUSES = 4, 20  # between reads of the journal, each of which starts a program
_SHARE = 0.01  # of the time, that they may take


class Logged(NamedTuple):
    troubles: set[str]  # their signatures
    of_the_master: set[str] | None  # None unless it has logged anything


class _Journal:
    """What the journal has gained."""

    def __init__(self, senders: Senders, after: int) -> None:
        self.syslog, self.after, self._due = Syslog(senders, timeout=_PATIENCE), after, 0.0

    def new_texts(self) -> dict[str, bytes]:
        if (began := time.monotonic()) < self._due:
            return {}
        self.after = min(self.after, time.time_ns() // 1000)  # The clock may have been set back.
        logged = self.syslog.read(self.after / 1e6, _SAMPLE_LINES)
        self.after = max(self.after, logged.newest)
        shortest, longest = _PAUSES
        self._due = began + min(max(shortest, (time.monotonic() - began) / _SHARE), longest)
        return logged.texts


class Logs:
    def __init__(self) -> None:
        self._positions: dict[str, Position] = {}
        self._journal: _Journal | None = None

    def look(self, targets: Targets, clock: Clock) -> Logged:
        troubles, of_the_master = set(), None
        pattern = line_pattern(clock.site_pattern or None)
        for log, block, is_news in (*self._of_files(targets), *self._of_journal(targets.syslog)):
            found = {each.meaning.signature for each in find_messages(block, pattern)}
            troubles |= (found & OF_STARTERS if "StarterLog" in log else found) - EVENTS
            if is_news and log in {targets.master_log, "MasterLog"}:
                of_the_master = found
        return Logged(troubles, of_the_master)

    def _of_files(self, targets: Targets) -> Iterator[tuple[str, bytes, bool]]:
        before, self._positions = self._positions, dict(_sizes(targets))
        for path, (inode, size) in self._positions.items():
            # At first it reads the end, which may be newer than the diagnosis that named the log.
            old_inode, offset = before.get(path, (0, 0)) if before else (inode, max(0, size - _END))
            offset = offset if old_inode == inode and offset <= size else 0
            if size != offset:
                block = _read(path, max(offset, size - _SAMPLE), min(size - offset, _SAMPLE))
                yield path, block, bool(before) or _was_just_written(path)

    def _of_journal(self, senders: Senders | None) -> Iterator[tuple[str, bytes, bool]]:
        earlier = self._journal
        if senders is None:
            return
        if self._journal is None or self._journal.syslog.senders != senders:
            after = earlier.after if earlier else int(time.time() - _PAUSES[1]) * 10**6
            self._journal = _Journal(senders, after)
        for log, block in self._journal.new_texts().items():
            yield log, block, bool(earlier)


def _sizes(targets: Targets) -> Iterator[tuple[str, Position]]:
    paths = set(targets.logs)
    with contextlib.suppress(OSError):
        folder = targets.folders.get("LOG", "")
        names = filter(_CURRENT_LOG.fullmatch, os.listdir(folder))
        paths.update(os.path.join(folder, name) for name in names)
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        yield path, (status.st_ino, status.st_size)


def _was_just_written(path: str) -> bool:
    status = stat_of(Path(path))
    return status is not None and status.st_mtime > time.time() - _PAUSES[0]


def _read(path: str, offset: int, size: int) -> bytes:
    """The condor account owns these, and a pipe in their place must not hold us."""
    with contextlib.suppress(OSError), open(os.open(path, os.O_NONBLOCK), "rb", 0) as file:
        return os.pread(file.fileno(), size, offset)
    return b""
