"""Follows each shadow through its log, since the line with a job's fate names no worker."""

from __future__ import annotations

import re
from collections import OrderedDict
from dataclasses import dataclass

from ..._cedar.sinful import find_sinful
from ..._text import printable
from .bursts import OTHERS, Burst
from .transfers import failed_server, without_secrets

MAX_SHADOWS = 30_000  # that run at once; the oldest is forgotten
MAX_SETBACKS = 10_000  # the rest are counted together
_TAGS = re.compile(r"\((\d{1,9}\.\d{1,9})\) \(\d{1,9}")
_MACHINE = re.compile(
    r"(?:(?:run on|evicted from) (?:\S*@)?|(?:execution point|Error from) \S*@)(\w[\w.-]*)"
)
_ENDS_THE_WAIT = {"job_reconnected", "job_lost", "shadow_ended"}
_ONLY_FOLLOWED = {"job_placed", "shadow_ended"}


@dataclass
class _Worker:
    machine: str = ""
    address: str = ""

    def learn(self, line: str, *, has_its_address: bool) -> None:
        if named := _MACHINE.search(line):
            self.machine = printable(named[1].rstrip("."))
        if has_its_address and (found := find_sinful(line)):
            self.address = self.address or printable(found.primary.host)
            self.machine = self.machine or printable(found.parameters.get("alias", ""))


class Shadows:
    """Give it the lines in the order in which they were written."""

    def __init__(self) -> None:
        self._workers: OrderedDict[str, _Worker] = OrderedDict()
        self._setbacks: dict[tuple[str, object], tuple[Burst, _Worker]] = {}

    def add(self, log: str, signature: str, line: str, moment: float, count: int) -> None:
        tags = _TAGS.search(line, 0, 200)
        shadow, job = (tags[0], tags[1]) if tags else ("", "")
        worker = self._worker_of(shadow)
        worker.learn(line, has_its_address=signature in {"job_placed", "job_cut_off"})
        if signature in _ENDS_THE_WAIT:
            self._setbacks.pop(("job_cut_off", shadow), None)
        if signature == "shadow_ended":
            self._workers.pop(shadow, None)
        server = failed_server(line) if signature == "transfer_failed" else ""
        if signature in _ONLY_FOLLOWED or (signature == "transfer_failed" and not server):
            return
        sample, when = printable(without_secrets(line)), moment or None
        # A shadow tells of one setback in several lines.
        new = Burst(signature, server, log, 1 if shadow else count, 0, when, when, sample, job=job)
        self._keep((signature, shadow or len(self._setbacks)), new, worker)

    def bursts(self) -> list[Burst]:
        """The subject of each is the worker, or for a transfer the server."""
        for each, worker in self._setbacks.values():
            each.machine = worker.machine or worker.address
            each.subject = each.subject or worker.address or worker.machine
        return [each for each, _worker in self._setbacks.values()]

    def _worker_of(self, shadow: str) -> _Worker:
        if not shadow:
            return _Worker()
        if len(self._workers) > MAX_SHADOWS:
            self._workers.popitem(last=False)
        return self._workers.setdefault(shadow, _Worker())

    def _keep(self, key: tuple[str, object], new: Burst, worker: _Worker) -> None:
        if key in self._setbacks or len(self._setbacks) < MAX_SETBACKS:
            self._setbacks[key] = new, worker
        elif new.signature in {"job_lost", "transfer_failed"}:
            others = Burst(new.signature, OTHERS, new.log, first=new.first, sample=new.sample)
            kept = self._setbacks.setdefault((new.signature, OTHERS), (others, _Worker()))[0]
            kept.count, kept.last = kept.count + new.count, new.last
