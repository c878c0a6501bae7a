"""Follows each job's attempts through the ShadowLog."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..._cedar.sinful import find_sinful
from ..._text import printable
from ..logs.stamps import Clock
from ..logs.transfers import without_secrets
from .records import EVICTED, FAILED, FINISHED, HELD, LOST, REMOVED, UNKNOWN_END, Attempt

_MAX_RUNNING, _MAX_CUTS = 50_000, 20
_LINE = re.compile(
    rb"\((\d{1,9}\.\d{1,9})\) \(\d{1,9}\): "
    rb"((?:Request to run on |Can no longer talk to |Attempting to locate |Reconnect [SF]|Job \d"
    rb'|ERROR "|\*\*\*\* condor_shadow|Reporting job exit reason ).{0,1500})'
)
_HEADER = re.compile(rb"[^\"'=<]{8,120}")  # Text that a message quotes is not a line's tags.
_PLACED = re.compile(r"Request to run on (?:\S*@)?(\w[\w.-]*|) ?.* was ACCEPTED")
_STATUS = re.compile(r"(?:EXITING WITH STATUS|Reporting job exit reason) (\d+)")
_ENDS = {
    LOST: re.compile(r"Reconnect FAILED: (.*)"),
    FINISHED: re.compile(r"Job \S+ terminated: (.*)"),
    EVICTED: re.compile(r"Job \S+ is being evicted()"),
    HELD: re.compile(r"Job \S+ going into Hold state (.*)"),
    REMOVED: re.compile(r"Job \S+ is being removed: (.*)"),
    FAILED: re.compile(r'ERROR "(.*)'),
}
_BY_STATUS = {
    **dict.fromkeys((100, 103, 115), FINISHED),
    **dict.fromkeys((101, 107), EVICTED),
    **dict.fromkeys((102, 113), REMOVED),
    **dict.fromkeys((112, 118), HELD),
    116: LOST,
}
_REQUEUED = "the job ended, and its own policy, such as on_exit_remove, queued it again"


class Attempts:
    def __init__(self, running: Iterable[Attempt] = ()) -> None:
        self.running = {each.job: each for each in running}
        self.last_heard: dict[str, float] = {}  # from the shadows that are cut off
        self._ends: dict[str, tuple[str, str]] = {}  # what a shadow has said before it exits

    def read(self, block: bytes, clock: Clock) -> list[Attempt]:
        """Each attempt that these whole lines begin or change, as it is after each line."""
        changed = []
        for found in _LINE.finditer(block):
            header = block[block.rfind(b"\n", 0, found.start()) + 1 : found.start()]
            if _HEADER.fullmatch(header) and (moment := clock.read(header)):
                job, message = found[1].decode(), found[2].decode(errors="replace")
                for each in self._take(job, message, moment):
                    changed.append(each)
                    self.running.pop(job, None)
                    if each.end is None and len(self.running) < _MAX_RUNNING:
                        self.running[job] = each
                self.last_heard.pop(job, None)
                if job in self.running and self.running[job].is_cut_off:
                    self.last_heard[job] = moment
        return changed

    def _take(self, job: str, message: str, moment: float) -> list[Attempt]:
        attempt = self.running.get(job)
        if placed := _PLACED.match(message):
            self._ends.pop(job, None)
            new = Attempt(job, moment, placed[1].lower(), _address_in(message))
            is_earlier = attempt and abs(attempt.start - moment) > 1
            ended = attempt and attempt._replace(end=moment, outcome=UNKNOWN_END)
            return [ended, new] if ended and is_earlier else [attempt or new]
        if message.startswith(("Can no longer", "Attempting to locate")):
            attempt = attempt or Attempt(job, 0, address=_address_in(message))
            earlier = attempt.survived_cuts[-_MAX_CUTS:]
            cut = attempt._replace(cut_off=moment, reconnected=None, earlier_cuts=earlier)
            return [] if attempt.is_cut_off else [cut]
        if attempt and message.startswith("Reconnect SUCCESS"):
            return [attempt._replace(reconnected=moment)]
        if attempt and (status := _STATUS.search(message)):
            return [self._ended(attempt, int(status[1]), moment)]
        for outcome, pattern in _ENDS.items() if attempt else ():
            if found := pattern.match(message):
                self._ends.setdefault(job, (outcome, printable(without_secrets(found[1]))[:200]))
        return []

    def _ended(self, attempt: Attempt, status: int, moment: float) -> Attempt:
        by_status = _BY_STATUS.get(status, FAILED)
        outcome, reason = self._ends.pop(attempt.job, (by_status, ""))
        if outcome == FINISHED and by_status == EVICTED:
            outcome, reason = EVICTED, _REQUEUED
        elif by_status in {HELD, REMOVED} and outcome != by_status:
            outcome = by_status
        elif attempt.is_cut_off and outcome != FINISHED:
            outcome = LOST
        return attempt._replace(end=moment, outcome=outcome, reason=reason * (outcome != FINISHED))


def _address_in(message: str) -> str:
    found = find_sinful(message)
    return printable(found.primary.host) if found else ""
