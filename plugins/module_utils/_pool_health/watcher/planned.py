"""What was done on purpose: an orderly stop, a reboot, and a run of our playbooks."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from pathlib import Path

from ..._node.changes import read_text, stat_of
from ..._node.commands import attempt
from ..findings import CRITICAL, EVERY_DAEMON, INFO, PACKETS, Finding
from .episodes import Sighting

_OUR_STATE = Path("/var/lib/poolnet")  # Each change of ours writes a file there.
_AROUND_A_CHANGE = 30
_LONGEST_STOP = 600
_START_UP = 10


class Planned:
    def __init__(self) -> None:
        self._stopped: float | None = None
        self._back = 0.0

    def end_the_stop(self) -> None:
        """Someone has tried to start HTCondor, so what keeps it down now is a fault."""
        self._stopped = None

    def look(self, of_the_master: Collection[str], now: float) -> Iterator[Sighting]:
        """It is given the signatures of the master's new lines."""
        if "stopping" in of_the_master:
            self._stopped, self._back = self._stopped or now - 1, now + _LONGEST_STOP
        if "daemon_started" in of_the_master:
            self._back = now + _START_UP
        if self._stopped and now < self._back:
            summary = "HTCondor, or one of its daemons, was stopped in good order."
            yield "", _told("planned_stop", summary, self._stopped, None)
        else:
            self._stopped = None
        status = stat_of(_OUR_STATE)
        if status and abs(now - status.st_mtime) < _LONGEST_STOP:
            span = status.st_mtime - _AROUND_A_CHANGE, min(now, status.st_mtime + _AROUND_A_CHANGE)
            change = _told("planned_change", "One of our playbooks changed this host.", *span)
            change.last = None if span[1] == now else change.last
            yield "", change


def this_boot() -> str:
    """A container has its host's id, and a first process of its own."""
    started = read_text(Path("/proc/1/stat")).rpartition(") ")[2].split()[19:20]
    return " ".join([read_text(Path("/proc/sys/kernel/random/boot_id")).strip(), *started])


def is_shutting_down() -> bool:
    return attempt("systemctl", "is-system-running", timeout=5).stdout.strip() == "stopping"


def reboot(last_watched: float, now: float, *, was_orderly: bool) -> Finding:
    if was_orderly:
        found = _told("planned_stop", "The host was rebooted in good order.", last_watched, now)
    else:
        summary = "The host went down without being shut down, within 30 s of this start."
        found = _told("host_rebooted", summary, last_watched, now)
        found.severity = CRITICAL
    found.stops = [EVERY_DAEMON, PACKETS]
    return found


def _told(finding_id: str, summary: str, start: float, end: float | None) -> Finding:
    found = Finding(finding_id, INFO, summary, {}, first=start, last=end)
    found.stops = found.stopping()
    return found
