"""Why a daemon ended, in its own words."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..._node.commands import attempt
from ..._text import printable

_TAIL = 1 << 16
_FATAL = re.compile(r'ERROR "(.*)" at line \d+ in file|(Caught signal \d+)')
_AT_START = re.compile(r"(?im)^.*(?:error|can't|cannot).*$")


def last_words(log: Path, *, of_last_run: bool = False) -> str:
    try:
        if not log.is_file():
            return ""
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
            return last_words_in(file.read(_TAIL), of_last_run=of_last_run)
    except OSError:
        return ""


def last_words_in(lines: bytes, *, of_last_run: bool) -> str:
    text = lines.decode("utf-8", "replace")
    found = _FATAL.findall(text.rpartition(" STARTING UP")[2] if of_last_run else text)
    return printable("".join(found[-1])) if found else ""


def words_to_systemd() -> str:
    """A master that cannot open its log has only its standard error."""
    shown = attempt("systemctl", "show", "--property=Result,ExecMainPID", "condor", timeout=10)
    unit = dict(re.findall(r"(\w+)=(\S+)", shown.stdout))
    if unit.get("Result", "success") == "success" or "ExecMainPID" not in unit:
        return ""
    # Not by its unit, which journald cannot tell of a process that has already gone.
    master = ("--boot", "--identifier=condor_master", f"_PID={unit['ExecMainPID']}")
    said = attempt("journalctl", *master, "--output=cat", "--lines=20", timeout=10).stdout
    return printable(" ".join(_AT_START.findall(said)))
