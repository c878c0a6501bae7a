"""The log lines that mean something.

A pattern's first group is its subject, and any others are amounts to add up. Every repeat is
bounded, so that time stays linear whatever a file holds.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple


class Signature(NamedTuple):
    name: str
    clues: tuple[bytes, ...]  # looked for first, as plain text is several times faster to find
    pattern: re.Pattern[bytes]

    def matches(self, block: bytes) -> list[tuple[tuple[bytes, ...], int]]:
        """The groups of the matches, and how often they occur."""
        if self.clues[0] == _CONNECT:
            # These repeat word for word, and counting them is far quicker than parsing each.
            texts = Counter(_ANY_CONNECT.findall(block)).items()
            return [
                (found.groups(), n) for text, n in texts if (found := self.pattern.search(text))
            ]
        counts = Counter(self.pattern.findall(block)).items()
        return [(key if self.pattern.groups > 1 else (key,), n) for key, n in counts]


def _signature(name: str, start: bytes, rest: bytes, *clues: bytes) -> Signature:
    return Signature(name, (start, *clues), re.compile(re.escape(start) + rest))


_CONNECT = b"attempt to connect to "
_ANY_CONNECT = re.compile(_CONNECT + rb".{1,1400}")
_PEER = rb"(?:\S{1,255} |)<([\w.-]{1,255}|\[[0-9A-Fa-f:.]{2,45}\]):[^>\n]{1,600}> failed: "
_ENDPOINT = b"SharedPortServer: endpoint "
_LOSSES = rb".{0,80}, (\d{1,9}) expired, (\d{1,9}) left, (\d{1,9}) refused"
_CCB = b"CCBListener: "

SIGNATURES = (
    # Stock says "busy" of an endpoint that has gone, too. Only errno 11 is a full queue.
    # HTCondor 23 leaves out the "to".
    _signature(
        "dropped",
        b"server was busy, failed to connect ",
        rb"(?:to |)([\w./<>-]{1,300})[ :].{0,900}\((?:11|err=11)\)",
    ),
    _signature("held", _ENDPOINT, rb"([\w.-]{1,200}) is busy"),
    _signature("still_held", _ENDPOINT, rb"([\w.-]{1,200}) has been busy" + _LOSSES),
    _signature("released", _ENDPOINT, rb"([\w.-]{1,200}) is free" + _LOSSES),
    _signature("query_dropped", b"QueryWorker: dropping ", rb"()"),
    _signature(
        "range_full",
        b"Sock::bind",
        rb"Within - failed to bind any port within \((\d{1,5} ~ \d{1,5})\)",
    ),
    _signature("bind_failed", b"Sock::bind", rb" failed: errno = 98 ()"),
    _signature("no_local_port", _CONNECT, _PEER + rb".{0,90}errno = 99\)", b" errno = 99"),
    _signature("timed_out", _CONNECT, _PEER + rb"timed out after (\d{1,6}) seconds", b"timed out"),
    _signature("no_route", _CONNECT, _PEER + rb".{0,90}errno = (?:101|110|113)\b", b" errno = 1"),
    _signature("descriptors", b"file descriptor safety level exceeded", rb"()"),
    _signature("descriptors", b"PANIC -- OUT OF FILE DESCRIPTORS", rb"()"),
    _signature("descriptors", b"overloaded: out of descriptors at a limit", rb"()"),
    _signature(
        "slow_dns",
        b"Saw slow DNS query, which may impact entire system: ",
        rb"\w{1,20}\(([^)\n]{0,255})\) took (\d{1,6})",
    ),
    _signature("ccb_silent", _CCB, rb"no activity from CCB server()"),
    _signature("ccb_failed", _CCB, rb"connection to CCB server (\S{1,600}) failed"),
    _signature("hung", b"appears hung! Killing it hard", rb"()"),
    _signature("no_ad_file", b"did not successfully find SharedPortServer address", rb"()"),
)
