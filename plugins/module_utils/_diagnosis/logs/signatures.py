"""The log lines that mean something.

A pattern's first group is its subject, and any others are amounts to add up. Every repeat is
bounded, so that time stays linear whatever a file holds.
"""

from __future__ import annotations

import re
from typing import NamedTuple


class Signature(NamedTuple):
    name: str
    start: bytes  # searched for as plain text, which is several times faster than a pattern
    pattern: re.Pattern[bytes]


def _signature(name: str, start: bytes, rest: bytes) -> Signature:
    return Signature(name, start, re.compile(re.escape(start) + rest))


_SHARED_PORT = b"SharedPortServer: "
_CONNECT = b"attempt to connect to "
_PEER = rb"[^<\n]{0,260}<(\[[0-9A-Fa-f:.]{2,45}\]|[\w.-]{1,255}):[^>\n]{1,600}> failed: "
_ENDPOINT = rb"endpoint ([\w.-]{1,200}) "
_CCB = b"CCBListener: "

SIGNATURES = (
    # Stock says "busy" of an endpoint that has gone, too. Only errno 11 is a full queue.
    _signature(
        "dropped",
        _SHARED_PORT,
        rb"server was busy, failed to connect to ([^ :\n]{1,300})[ :].{0,900}\((?:err=)?11\)",
    ),
    _signature("held", _SHARED_PORT, _ENDPOINT + rb"(?:is|has been) busy"),
    _signature(
        "released",
        _SHARED_PORT,
        _ENDPOINT + rb"is free again.{0,80}, (\d{1,9}) expired, (\d{1,9}) left, (\d{1,9}) refused",
    ),
    _signature("query_dropped", b"QueryWorker: dropping ", rb"()"),
    _signature(
        "range_full",
        b"Sock::bind",
        rb"Within - failed to bind any port within \((\d{1,5} ~ \d{1,5})\)",
    ),
    _signature("bind_failed", b"Sock::bind", rb" failed: errno = 98 ()"),
    _signature("no_local_port", _CONNECT, _PEER + rb".{0,90}errno = 99\)"),
    _signature("timed_out", _CONNECT, _PEER + rb"timed out after (\d{1,6}) seconds"),
    _signature("no_route", _CONNECT, _PEER + rb".{0,90}errno = (?:101|110|113)\b"),
    _signature("descriptors", b"file descriptor safety level exceeded", rb"()"),
    _signature("descriptors", b"PANIC -- OUT OF FILE DESCRIPTORS", rb"()"),
    _signature("descriptors", _SHARED_PORT, rb"overloaded: out of descriptors()"),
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
