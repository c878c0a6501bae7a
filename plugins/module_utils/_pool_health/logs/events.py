"""Reads a job's own event log, the file that its `log` command names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._cedar.sinful import find_sinful
from ..._text import printable
from .bursts import Burst
from .stamps import Clock
from .transfers import failed_server, without_secrets

EXECUTING, EVICTED, TERMINATED, EXCEPTION, ABORTED, HELD = 1, 4, 5, 7, 9, 12
NODE_EXECUTING, DISCONNECTED, RECONNECTED, RECONNECT_FAILED = 14, 22, 23, 24
ENDINGS = {EVICTED, TERMINATED, EXCEPTION, ABORTED, HELD, RECONNECT_FAILED}
MOST_BYTES = 1 << 26
_HEADER = rb"(\d{3}) \((\d{1,9})\.(\d{1,9})\.\d{1,9}\) ([\d/-]{5,10})[ T]([\d:]{8})\S{0,20} "
_EVENT = re.compile(rb"^%b(.*(?:\n[ \t].*){0,100})" % _HEADER, re.MULTILINE)
_MACHINE = re.compile(r"(?:alias=|slot[\w.]*@)(\w[\w.-]*\w)")


class Event(NamedTuple):
    code: int
    job: str
    time: float
    text: str
    machine: str  # this and its address, if the event names a worker
    address: str


def is_an_event_log(start: bytes) -> bool:
    return bool(_EVENT.search(start)) and b"\n..." in start


def read_events(log: bytes, clock: Clock) -> Iterator[Event]:
    for code, cluster, process, day, time, body in _EVENT.findall(log):
        text = printable(" ".join(without_secrets(body.decode(errors="replace")).split()))
        machine, sinful = _MACHINE.search(text), find_sinful(text)
        yield Event(
            int(code),
            f"{int(cluster)}.{int(process)}",
            clock.read(b"%b %b " % (day, time)) or 0,
            text,
            machine[1].lower() if machine else "",
            printable(sinful.primary.host) if sinful else "",
        )


def setbacks_in(events: Iterator[Event], log: str) -> list[Burst]:
    """What a ShadowLog would have shown of these."""
    workers: dict[str, Event] = {}
    cut_off: dict[str, Burst] = {}
    setbacks = []
    for each in events:
        if each.code in {EXECUTING, DISCONNECTED}:
            workers[each.job] = each
        worker, when = workers.get(each.job, each), each.time or None
        machine = each.machine or worker.machine or worker.address
        line = Burst("", worker.address or machine, log, 1, 0, when, when, each.text)
        line.job, line.machine = each.job, machine
        if each.code in {*ENDINGS, RECONNECTED}:
            cut_off.pop(each.job, None)
        if each.code == DISCONNECTED:
            line.signature, cut_off[each.job] = "job_cut_off", line
        elif each.code == RECONNECT_FAILED:
            line.signature, line.sample = "job_lost", each.text.replace("failed", "FAILED:", 1)
            setbacks.append(line)
        elif each.code == HELD and (server := failed_server(each.text)):
            line.signature, line.subject = "transfer_failed", server
            setbacks.append(line)
    return [*setbacks, *cut_off.values()]
