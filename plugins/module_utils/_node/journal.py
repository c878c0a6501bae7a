"""Reads what daemons have sent to syslog, from systemd's journal.

Anyone can write there under any name. The account of the sender comes from the kernel, so that
decides. Its program and its unit are missing once it has exited, and count where they are given.
"""

from __future__ import annotations

import json
import os
import subprocess
import threading
from collections.abc import Collection, Generator
from typing import Any, NamedTuple

from .commands import SYSTEM_PATH
from .errors import NodeError

_DAEMONS = ("_TRANSPORT=syslog", "SYSLOG_FACILITY=3")
_SUPPRESSED = ("_TRANSPORT=driver", "MESSAGE_ID=a596d6fe7bfa4994828e72309e95d61e")
_FIELDS = "MESSAGE,SYSLOG_IDENTIFIER,_PID,_EXE,_SYSTEMD_UNIT,_TRANSPORT"
_INTERPRETERS = ("python", "platform-python")
_LONGEST = 2000  # characters of a message
JOURNALD = "systemd-journald"  # the program of an entry which says that messages were dropped


class Senders(NamedTuple):
    accounts: frozenset[int]
    units: frozenset[str]  # With none, any will do.


class Entry(NamedTuple):
    microseconds: int
    program: str
    pid: int
    message: str  # on one line


def newest_first(
    senders: Senders, programs: Collection[str], timeout: float, pids: Collection[int] = ()
) -> Generator[Entry, None, None]:
    """The caller stops when it has enough: in old versions --lines and --reverse do not combine."""
    command = (
        *("journalctl", "--reverse", "--all", "--output=json", f"--output-fields={_FIELDS}"),
        *_DAEMONS,
        *(f"_UID={each}" for each in senders.accounts),
        *(f"SYSLOG_IDENTIFIER={each}" for each in programs),
        *([f"_PID={each}" for each in pids] or ("+", *_SUPPRESSED)),
    )
    try:
        reader = subprocess.Popen(
            command, env={"PATH": SYSTEM_PATH}, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except OSError as error:
        raise NodeError(f"journalctl cannot be run: {error.strerror}") from None
    timer = threading.Timer(timeout, reader.kill)
    with reader:
        try:
            timer.start()
            for line in reader.stdout or ():
                if line.endswith(b"\n") and (entry := _entry(json.loads(line), senders)):
                    yield entry
            if status := reader.wait():
                raise NodeError(
                    f"journalctl {f'took over {timeout:g} s' if status < 0 else 'failed'}"
                )
        finally:
            timer.cancel()
            reader.kill()


def _entry(fields: dict[str, Any], senders: Senders) -> Entry | None:
    program, message = _text(fields.get("SYSLOG_IDENTIFIER")), _text(fields.get("MESSAGE"))
    if fields["_TRANSPORT"] == "driver":
        program, unit = JOURNALD, message.rpartition(" ")[2]
        is_theirs = unit in senders.units
    else:
        # A setuid program has root's account too, and may take its name from whoever starts it.
        runs = os.path.basename(_text(fields.get("_EXE"))) or program
        unit = _text(fields.get("_SYSTEMD_UNIT"))
        is_theirs = runs.startswith((program, *_INTERPRETERS)) and (
            not unit or not senders.units or unit in senders.units
        )
    if not is_theirs:
        return None
    one_line = message[:_LONGEST].rstrip().replace("\n", " ").replace("\r", " ")
    return Entry(int(fields["__REALTIME_TIMESTAMP"]), program, int(fields.get("_PID", 0)), one_line)


def _text(value: str | list[int] | None) -> str:
    """The journal gives what is not printable as a list of bytes."""
    return bytes(value).decode(errors="replace") if isinstance(value, list) else value or ""
