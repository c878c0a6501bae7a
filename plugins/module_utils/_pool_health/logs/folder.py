"""Reads every log in a folder, rotated ones too."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..._text import name_a_few, printable
from .bursts import Burst
from .events import MOST_BYTES, Event, is_an_event_log, read_events, setbacks_in
from .stamps import Clock, show_time
from .tally import Tally
from .unpack import TooLargeError, Unpacker
from .window import READ_ERRORS, Window

# Users' commands write ToolLog, and jobs fill the history files.
_NOT_A_LOG = re.compile(r"\..*|(core|ToolLog|(\w+_)?history)(\..*)?|.*(_address|\.lock|Lock)")
_ARCHIVES = {".zip", ".zst", ".tar", ".tgz", ".7z"}
_MAX_NAMED = 5
_PEEK = 1 << 14


class Reading(NamedTuple):
    bursts: list[Burst]
    unchecked: list[str]
    has_lines: bool = False
    bytes_read: int = 0


def read_logs(  # noqa: PLR0913
    folder: Path,
    clock: Clock,
    cutoff: float | None,
    elsewhere: Iterable[Path] = (),
    *,
    may_be_empty: bool = False,
    is_a_copy: bool = False,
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
    setbacks: list[Burst] = []
    has_events = False
    for path in sorted(files, key=_oldest_first):
        if is_a_copy and (events := _events_in(path, clock)):
            recent = (each for each in events if each.time >= (cutoff or 0))
            setbacks += setbacks_in(recent, printable(path.name))
            has_events = True
            continue
        window = Window(path, clock, cutoff, unpacker)
        windows.append(window)
        reason = _read(path, window, tally)
        if is_a_copy and not (reason or window.is_log) and window.bytes_read:
            reason = "not understood, as it has no line in HTCondor's formats"
        if reason:
            skipped.setdefault(reason, []).append(printable(path.name))
    unchecked = [f"{name_a_few(names, _MAX_NAMED)}: {why}." for why, names in skipped.items()]
    if not (unchecked or may_be_empty or has_events or any(each.is_log for each in windows)):
        unchecked.append(f"{folder} holds no log with times that can be read.")
    has_lines = has_events or any(each.has_lines for each in windows)
    bursts = tally.bursts + setbacks
    return Reading(bursts, unchecked, has_lines, sum(w.bytes_read for w in windows))


def read_copied_logs(folder: Path, clock: Clock, cutoff: float | None) -> Reading:
    reading = read_logs(folder, clock, cutoff, is_a_copy=True)
    if not reading.has_lines and not reading.unchecked:
        reading.unchecked.append(f"no line is newer than {show_time(cutoff)}; use since=all.")
    return reading


def _events_in(path: Path, clock: Clock) -> list[Event]:
    with contextlib.suppress(OSError), path.open("rb") as file:
        if is_an_event_log(start := file.read(_PEEK)):
            return list(read_events(start + file.read(MOST_BYTES), clock))
    return []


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
