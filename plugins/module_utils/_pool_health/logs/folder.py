"""Reads every log in a folder, rotated ones too."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..._text import name_a_few, printable
from .bursts import Burst
from .stamps import Clock, show_time
from .tally import Tally
from .unpack import TooLargeError, Unpacker
from .window import READ_ERRORS, Window

# Users' commands write ToolLog, and jobs fill the history files.
_NOT_A_LOG = re.compile(r"\..*|(core|ToolLog|(\w+_)?history)(\..*)?|.*(_address|\.lock|Lock)")
_ARCHIVES = {".zip", ".zst", ".tar", ".tgz", ".7z"}
_MAX_NAMED = 5


class Reading(NamedTuple):
    bursts: list[Burst]
    unchecked: list[str]
    has_lines: bool = False
    bytes_read: int = 0


def read_logs(
    folder: Path,
    clock: Clock,
    cutoff: float | None,
    elsewhere: Iterable[Path] = (),
    *,
    may_be_empty: bool = False,
) -> Reading:
    """`folder` may be one file. `elsewhere` names logs that must exist, in it or not."""
    try:
        files = {folder} if folder.is_file() else set(_logs_in(folder))
        for path in elsewhere:
            files |= {path, *path.parent.glob(f"{path.name}.*")}
    except OSError as error:
        return Reading([], [f"cannot list {folder}: {error.strerror}."])
    tally, unpacker, windows = Tally(clock), Unpacker(), []
    skipped: dict[str, list[str]] = {}
    for path in sorted(files, key=_oldest_first):
        window = Window(path, clock, cutoff, unpacker)
        windows.append(window)
        if reason := _read(path, window, tally):
            skipped.setdefault(reason, []).append(printable(path.name))
    unchecked = [f"{name_a_few(names, _MAX_NAMED)}: {why}." for why, names in skipped.items()]
    if not (unchecked or may_be_empty or any(each.is_log for each in windows)):
        unchecked.append(f"{folder} holds no log with times that can be read.")
    has_lines = any(each.has_lines for each in windows)
    return Reading(tally.bursts, unchecked, has_lines, sum(w.bytes_read for w in windows))


def read_copied_logs(folder: Path, clock: Clock, cutoff: float | None) -> Reading:
    reading = read_logs(folder, clock, cutoff)
    if not reading.has_lines and not reading.unchecked:
        reading.unchecked.append(f"no line is newer than {show_time(cutoff)}; use since=all.")
    return reading


def _oldest_first(path: Path) -> tuple[str, bool, int, Path]:
    """ShadowLog.2, ShadowLog.1 or ShadowLog.old, and then ShadowLog."""
    log, _dot, rotation = path.name.partition(".")
    number = re.match(r"[0-9]{1,3}\b", rotation)
    return log, not rotation, -int(number[0]) if number else 0, path


def _logs_in(folder: Path) -> list[Path]:
    return [
        path for path in folder.iterdir() if not _NOT_A_LOG.fullmatch(path.name) and path.is_file()
    ]


def _read(path: Path, window: Window, tally: Tally) -> str:
    """Returns why the file was not read in full, or nothing."""
    if _ARCHIVES.intersection(path.suffixes):
        return "an archive; unpack it"
    try:
        if not path.is_file():
            return "missing, or not a file"
        # StarterLog.slot1_7 and SchedLog.old are a StarterLog and a SchedLog.
        tally.add_file(printable(path.name.partition(".")[0]), window)
    except TooLargeError as error:
        return str(error)
    except READ_ERRORS as error:
        return getattr(error, "strerror", None) or "damaged"
    if window.has_undated_trouble:
        return "some lines of trouble have no time that can be read; use since=all"
    return ""
