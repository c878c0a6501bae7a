"""What the logs showed, and the questions that rules ask of it."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

from .stamps import show_time

OTHERS = "others"  # the subject of what is past the limit on subjects
LASTING_SECONDS = 60  # longer than a daemon takes to restart
# Daemons update the collector every 300 s, so one fault's lines can be this far apart.
_LONGEST_PAUSE = 660
_SAME_MOMENT = 2
_STAMP = re.compile(r"^\d\d/\d\d/\d\d \d\d:\d\d:\d\d(\.\d+)?")


@dataclass
class Burst:
    """A burst of lines with one signature, subject and detail, in one log."""

    signature: str
    subject: str
    log: str
    count: int = 0
    amount: int = 0
    first: float | None = None
    last: float | None = None
    sample: str = ""
    peak: int = 0  # the largest amount in one line
    detail: str = ""
    job: str = ""  # this and its worker's name, for what a shadow tells of its job
    machine: str = ""

    @cached_property
    def host(self) -> str:
        """The subject, with an IP address spelled as the kernel's tables spell it."""
        try:
            return str(ipaddress.ip_address(self.subject.strip("[]")))
        except ValueError:
            return self.subject

    @property
    def quoted(self) -> str:
        """Its last line. HTCondor's usual stamp has no zone, so it gives way to one that has."""
        stamp = show_time(self.last) if self.last else r"\g<0>"
        return f"{self.log}: {_STAMP.sub(stamp, self.sample)}"

    @property
    def daemon(self) -> str:
        """Who wrote the log, such as schedd."""
        name = self.log.lower().removesuffix("log")
        return {"sched": "schedd", "start": "startd", "sharedport": "shared_port"}.get(name, name)

    @property
    def is_open_to_jobs(self) -> bool:
        """A job can put a line of its own into the log of its shadow or its starter."""
        return self.daemon.startswith(("shadow", "starter"))


class LogFacts(TypedDict, total=False):
    lines: int
    logs: list[str]
    first: str
    last: str
    sample: str


def describe(bursts: list[Burst]) -> LogFacts:
    """A finding's evidence from the logs. Empty if there is none."""
    if not bursts:
        return {}
    return {
        "lines": line_count(bursts),
        "logs": sorted({each.log for each in bursts})[:10],
        "first": show_time(min((each.first for each in bursts if each.first), default=None)),
        "last": show_time(last_time(bursts)),
        "sample": latest(bursts).sample,
    }


def when(bursts: list[Burst]) -> str:
    facts = describe(bursts)
    first, last = facts["first"], facts["last"]
    return f"at {last}" if first == last else f"from {first} to {last}"


def line_count(bursts: Iterable[Burst]) -> int:
    return sum(each.count for each in bursts)


def latest(bursts: list[Burst]) -> Burst:
    return max(reversed(bursts), key=lambda each: each.last or 0)


def last_time(bursts: Iterable[Burst]) -> float:
    """0 if no line has a time."""
    return max((each.last or 0 for each in bursts), default=0)


def by_host(bursts: Iterable[Burst]) -> dict[str, list[Burst]]:
    groups: dict[str, list[Burst]] = {}
    for each in bursts:
        groups.setdefault(each.host, []).append(each)
    return groups


def quoted(pattern: str, bursts: list[Burst]) -> list[str]:
    """The first few distinct texts that the pattern captures in the sample lines."""
    found = (text for each in bursts for text in re.findall(pattern, each.sample))
    return list(dict.fromkeys(found))[:10]


def is_lasting(bursts: list[Burst], at_least: int = 2) -> bool:
    """Whether that many lines kept coming for a minute. Lines without times are only counted."""
    start = end = 0.0
    count = 0
    for each in sorted(bursts, key=lambda each: each.first or 0):
        first, last = each.first or 0, each.last or 0
        if last - first > _LONGEST_PAUSE * each.count:  # Separate old bursts, merged to save room.
            continue
        if first - end > _LONGEST_PAUSE:
            start, count = first, 0
        end, count = max(end, last), count + each.count
        if count >= at_least and (end - start >= LASTING_SECONDS or not end):
            return True
    return False


def has_stopped_coming(bursts: list[Burst], now: float) -> bool:
    """Whether none has come for a minute, nor for twice the longest pause between them."""
    ordered = sorted(bursts, key=lambda each: each.first or 0)
    pauses = [(b.first or 0) - (a.last or 0) for a, b in zip(ordered, ordered[1:])]
    quiet = max(LASTING_SECONDS, min(2 * max(pauses, default=0), _LONGEST_PAUSE))
    return 0 < last_time(bursts) < now - quiet


def coinciding(bursts: list[Burst], others: list[Burst]) -> list[Burst]:
    """Those that were logged while one of the others was."""
    spans = {((each.first or 0) - _SAME_MOMENT, (each.last or 0) + _SAME_MOMENT) for each in others}
    return [
        each
        for each in bursts
        if any(start <= (each.last or 0) and (each.first or 0) <= end for start, end in spans)
    ]
