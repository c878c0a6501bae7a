"""Samples sockets for a few seconds, since one sample cannot tell a stall from a burst."""

from __future__ import annotations

import time
from pathlib import Path
from typing import NamedTuple

from ..._cedar.sinful import Address
from ..._node.sockets import LISTENING
from .tcp import CARRYING_DATA, Connection, connections

_SAMPLES = 5  # a second apart; one is enough when no stream is held up
_SLOW_BYTES_A_SECOND = 100_000


class Stall(NamedTuple):
    connection: Connection
    is_receiver: bool  # this host has the end that does not read
    bytes_moved: int
    seconds: int


def watch(before: list[Connection]) -> tuple[list[Stall], dict[int, int]]:
    """The streams that stay held up, and how many packets each listener has dropped meanwhile."""
    suspects = {
        (each.local, each.remote, is_receiver): each
        for each in before
        for is_receiver in (True, False)
        if _is_held_up(each, is_receiver=is_receiver)
    }
    overflows = _overflows()
    stalls: list[Stall] = []
    for seconds in range(1, _SAMPLES + 1):
        time.sleep(1)
        stalls = _still_stalled(suspects, seconds) if suspects else []
        if not stalls:
            break
    has_overflowed = _overflows() > overflows
    drops = {each.inode: each.drops for each in before if each.is_listening}
    return stalls, {
        each.inode: each.drops - drops.get(each.inode, each.drops)
        for each in connections(1 << LISTENING)
        if has_overflowed or each.unread > each.unsent  # It also counts stray packets as drops.
    }


def _overflows() -> int:
    """How often a queue of any listener here has been full."""
    names, values = Path("/proc/net/netstat").read_text("ascii").splitlines()[:2]
    counters = dict(zip(names.split(), values.split()))
    return sum(int(counters.get(name, 0)) for name in ("ListenOverflows", "TCPReqQFullDrop"))


def _still_stalled(
    suspects: dict[tuple[Address, Address, bool], Connection], seconds: int
) -> list[Stall]:
    stalls = []
    for now in connections(CARRYING_DATA):
        for is_receiver in (True, False):
            then = suspects.get((now.local, now.remote, is_receiver))
            if then is None or not _is_held_up(now, is_receiver=is_receiver):
                continue
            read = (now.bytes_received - now.unread) - (then.bytes_received - then.unread)
            moved = read if is_receiver else now.bytes_acked - then.bytes_acked
            if moved < _SLOW_BYTES_A_SECOND * _SAMPLES:
                stalls.append(Stall(now, is_receiver, moved, seconds))
    return stalls


def _is_held_up(connection: Connection, *, is_receiver: bool) -> bool:
    if connection.is_listening:
        return False
    return connection.is_buffer_full if is_receiver else connection.is_probing_window
