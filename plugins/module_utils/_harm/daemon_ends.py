"""The ends of daemons that a MasterLog tells. No I/O."""

from __future__ import annotations

import re
from typing import NamedTuple

_END = re.compile(
    r"The (\S+) \(pid (\d+)\) (exited with status \d+|died due to .*|was killed.*)"
    r"(?:.*\n.*restarting \S+ in (\d+) seconds)?"
)
_ORDERLY = ("exited with status 0", "exited with status 99")
_ON_REQUEST = 1  # seconds until the master starts one again


class End(NamedTuple):
    daemon: str
    pid: int
    crash: str  # how, or nothing if someone stopped it


def daemon_ends(log: str) -> list[End]:
    return [
        End(name.lower(), int(pid), _crash(how, int(delay or 0)))
        for name, pid, how, delay in _END.findall(log)
    ]


def _crash(how: str, delay: int) -> str:
    if how not in _ORDERLY:
        return how
    # A startd that meets a fatal error cleans up first, and exits with 0.
    return "stopped by itself" if delay > _ON_REQUEST else ""
