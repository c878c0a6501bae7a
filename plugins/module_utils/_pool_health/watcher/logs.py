"""Reads what HTCondor's logs have gained since the last look."""

from __future__ import annotations

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from ..._condor.syslog import Syslog
from ..._node.journal import Senders
from ..logs.messages import find_messages, line_pattern
from ..logs.signatures import EVENTS, OF_STARTERS
from ..logs.stamps import Clock
from .diagnosis import Targets

Position = tuple[
    int, int
]  # an inode and an offset; or for the journal 0, and a time in microseconds
_CURRENT_LOG = re.compile(r"(?!Tool)\w+Log(\.slot\w+)?")
_SAMPLE = 1 << 19  # of a log's new bytes. The diagnosis reads them all.
_END = 2048
AT_ONCE = 1 << 21
_CATCH_UP = 3600  # seconds of the journal that are read at a start
_SAMPLE_LINES, _LINES_AT_ONCE = 5000, 100_000
_PATIENCE = 10
_PAUSES = 4, 20  # between reads of the journal, each of which starts a program
_SHARE = 0.01  # of the time, that they may take


class _Journal:
    """What the journal has gained."""

    def __init__(self, senders: Senders, *daemons: str, after: int, most: int) -> None:
        self.syslog = Syslog(senders, *daemons, timeout=_PATIENCE)
        self.after, self._most, self._due = after, most, 0.0

    def new_texts(self) -> dict[str, bytes]:
        if (began := time.monotonic()) < self._due:
            return {}
        self.after = min(self.after, time.time_ns() // 1000)  # The clock may have been set back.
        logged = self.syslog.read(self.after / 1e6, self._most)
        self.after = max(self.after, logged.newest)
        shortest, longest = _PAUSES
        self._due = began + min(max(shortest, (time.monotonic() - began) / _SHARE), longest)
        return logged.texts


class Follower:
    """The ShadowLog, with no line left out, through a rotation too."""

    def __init__(self, path: str | Senders, position: Position) -> None:
        self.path, self.position = path, position
        self._journal: _Journal | None = None

    def new_lines(self) -> bytes:
        if isinstance(self.path, Senders):
            return self._from_journal(self.path)
        path, (inode, offset) = Path(self.path), self.position
        with contextlib.suppress(OSError):
            status = path.stat()
            if status.st_ino == inode:
                return self._read(path, inode, offset if offset <= status.st_size else 0)
            rotated = (p for p in path.parent.glob(f"{path.name}.*") if p.stat().st_ino == inode)
            for each in rotated:
                if lines := self._read(each, inode, offset):
                    return lines
            return self._read(path, status.st_ino, 0)
        return b""

    def _from_journal(self, senders: Senders) -> bytes:
        if self._journal is None or self._journal.syslog.senders != senders:
            inode, after = self.position
            after = max(0 if inode else after, int(time.time() - _CATCH_UP) * 10**6)
            self._journal = _Journal(senders, "shadow", after=after, most=_LINES_AT_ONCE)
        lines = self._journal.new_texts().get("ShadowLog", b"")
        self.position = 0, self._journal.after
        return lines

    def _read(self, path: Path, inode: int, offset: int) -> bytes:
        data = _read(str(path), offset, AT_ONCE)
        lines = data[: data.rfind(b"\n") + 1] or data * (len(data) == AT_ONCE)
        self.position = inode, offset + len(lines)
        return lines


class Logs:
    def __init__(self) -> None:
        self._positions: dict[str, Position] = {}
        self._journal: _Journal | None = None

    def look(self, targets: Targets, clock: Clock) -> tuple[set[str], bool]:
        """The kinds of trouble in the new lines, and whether the master has logged anything."""
        troubles, has_master_spoken = set(), False
        pattern = line_pattern(clock.site_pattern or None)
        for log, block, is_news in (*self._of_files(targets), *self._of_journal(targets.syslog)):
            has_master_spoken |= is_news and log in {targets.master_log, "MasterLog"}
            found = {each.meaning.signature for each in find_messages(block, pattern)} - EVENTS
            troubles |= found & OF_STARTERS if "StarterLog" in log else found
        return troubles, has_master_spoken

    def _of_files(self, targets: Targets) -> Iterator[tuple[str, bytes, bool]]:
        before, self._positions = self._positions, dict(_sizes(targets))
        for path, (inode, size) in self._positions.items():
            # At first it reads the end, which may be newer than the diagnosis that named the log.
            old_inode, offset = before.get(path, (0, 0)) if before else (inode, max(0, size - _END))
            offset = offset if old_inode == inode and offset <= size else 0
            if size != offset:
                block = _read(path, max(offset, size - _SAMPLE), min(size - offset, _SAMPLE))
                yield path, block, bool(before)

    def _of_journal(self, senders: Senders | None) -> Iterator[tuple[str, bytes, bool]]:
        earlier = self._journal
        if senders is None:
            return
        if self._journal is None or self._journal.syslog.senders != senders:
            after = earlier.after if earlier else int(time.time() - _PAUSES[1]) * 10**6
            self._journal = _Journal(senders, after=after, most=_SAMPLE_LINES)
        for log, block in self._journal.new_texts().items():
            yield log, block, bool(earlier)


def _sizes(targets: Targets) -> Iterator[tuple[str, Position]]:
    paths = set(targets.logs)
    with contextlib.suppress(OSError):
        names = filter(_CURRENT_LOG.fullmatch, os.listdir(targets.log_folder))
        paths.update(os.path.join(targets.log_folder, name) for name in names)
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        yield path, (status.st_ino, status.st_size)


def _read(path: str, offset: int, size: int) -> bytes:
    """The condor account owns these, and a pipe in their place must not hold us."""
    with contextlib.suppress(OSError), open(os.open(path, os.O_NONBLOCK), "rb", 0) as file:
        return os.pread(file.fileno(), size, offset)
    return b""
