"""Whether this worker's starters die: by the startd's own log, and by a test of the program."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator

from ..._node.commands import attempt
from ..._probe.services import Failure
from ..._text import printable
from ..host.disks import full_folders
from ..logs.follower import Follower
from .checks import Check
from .refusals import ALL_JOBS, EVERY_JOB, Refusal, of_an_owner

_LINE = re.compile(
    rb"Starter pid \d+ (?P<end>exited with status \d+|died on signal \d+)"
    rb"|(?P<slot>slot\w+): (?:Remote owner is (?P<owner>[\w.-]+)|State change: starter exited)"
)
_SOUND = b"exited with status 0"
# A lost shadow is the network's doing. The startd itself kills a starter that is slow to leave.
_NOT_ITS_FAULT = {b"exited with status 2", b"died on signal 9"}
_IN_A_ROW, _COUNTS_FOR = 3, 20
_RETEST = 5
_MAX_SLOTS = 5000


class Starters:
    def __init__(self) -> None:
        self.program = self.execute = ""
        self._log = Follower()
        self._check = Check("starter", self._failure, _RETEST, is_routine=False)
        self._owners: dict[bytes, str] = {}  # by the slot
        self._end = b""  # of the starter whose slot the next line names
        self._deaths: deque[tuple[float, str, str]] = deque(maxlen=20)  # when, whose and how

    def look(self, log: str, now: float) -> None:
        for line in _LINE.finditer(self._log.new_lines(log)):
            if line["owner"]:
                self._owners.pop(line["slot"], None)
                self._owners[line["slot"]] = line["owner"].decode()
            elif line["end"]:
                self._end = line["end"] if self._log.is_live else b""
            elif self._end:
                self._ended(self._owners.get(line["slot"], ""), now)
        if len(self._owners) > _MAX_SLOTS:
            self._owners = dict(list(self._owners.items())[-_MAX_SLOTS // 2 :])

    def forget_deaths(self) -> None:
        self._deaths.clear()

    def refusals(self, now: float) -> Iterator[Refusal]:
        """Where the test passes, one user's jobs may be the cause, so only those are refused."""
        if trouble := self._check.trouble:
            self._deaths.clear()
            yield Refusal(ALL_JOBS, f"its starter {trouble.why}", trouble.since, EVERY_JOB)
        elif len(self._deaths) >= _IN_A_ROW and now - self._deaths[-1][0] < _COUNTS_FOR:
            since, _owner, how = self._deaths[-1]
            why = f"one starter after another has {how}"
            owners = {owner for _time, owner, _how in self._deaths if owner}
            if len(owners) > 1:
                yield Refusal(ALL_JOBS, why, since, EVERY_JOB)
            elif owners:
                yield of_an_owner(owners.pop(), why, since)

    def _ended(self, owner: str, now: float) -> None:
        end, self._end = self._end, b""
        if end == _SOUND:
            self._deaths.clear()
        elif end not in _NOT_ITS_FAULT:
            self._deaths.append((now, owner, end.decode()))
        if end != _SOUND or full_folders({"EXECUTE": self.execute}):
            self._check.prompt()

    def _failure(self) -> Failure | None:
        if full_folders({"EXECUTE": self.execute}):
            return Failure("starter", f"has no room in {printable(self.execute)}")
        if status := attempt(self.program, "-version", timeout=15).returncode:
            return Failure("starter", f"does not run: `-version` ends with status {status}")
        return None
