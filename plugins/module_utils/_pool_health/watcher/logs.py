"""Reads what HTCondor's logs have gained since the last look."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..logs.messages import find_messages, line_pattern
from ..logs.signatures import EVENTS, OF_STARTERS
from ..logs.stamps import Clock
from .diagnosis import Targets

Position = tuple[int, int]  # an inode, and an offset
_CURRENT_LOG = re.compile(r"(?!Tool)\w+Log(\.slot\w+)?")
_SAMPLE = 1 << 19  # of a log's new bytes. The diagnosis reads them all.
_END = 2048
AT_ONCE = 1 << 21


class Follower:
    """One log, with no line left out, through a rotation too."""

    def __init__(self, path: str, position: Position) -> None:
        self.path, self.position = path, position

    def new_lines(self) -> bytes:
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

    def _read(self, path: Path, inode: int, offset: int) -> bytes:
        data = _read(str(path), offset, AT_ONCE)
        lines = data[: data.rfind(b"\n") + 1] or data * (len(data) == AT_ONCE)
        self.position = inode, offset + len(lines)
        return lines


class Logs:
    def __init__(self) -> None:
        self._positions: dict[str, Position] = {}

    def look(self, targets: Targets, clock: Clock) -> tuple[set[str], bool]:
        """The kinds of trouble in the new lines, and whether the master has logged anything."""
        before, self._positions = self._positions, dict(_sizes(targets))
        troubles, has_master_spoken = set(), False
        pattern = line_pattern(clock.site_pattern or None)
        for path, (inode, size) in self._positions.items():
            # At first it reads the end, which may be newer than the diagnosis that named the log.
            old_inode, offset = before.get(path, (0, 0)) if before else (inode, max(0, size - _END))
            offset = offset if old_inode == inode and offset <= size else 0
            if size == offset:
                continue
            has_master_spoken |= bool(before) and path == targets.master_log
            block = _read(path, max(offset, size - _SAMPLE), min(size - offset, _SAMPLE))
            found = {each.meaning.signature for each in find_messages(block, pattern)} - EVENTS
            troubles |= found & OF_STARTERS if "StarterLog" in path else found
        return troubles, has_master_spoken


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
