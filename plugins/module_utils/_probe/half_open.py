"""Calls a port and hangs up before the handshake is complete, so that nothing there accepts it."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import socket
import struct
import time
from collections.abc import Sequence
from typing import NamedTuple

from .._cedar.sinful import Address
from .prober import (
    ANSWERED,
    DROPPED,
    HALF_OPEN_MSS,
    OUR_SHORTAGES,
    PROBE_PRIORITY,
    REFUSED,
    UNCHECKED,
)

_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_TCP_INFO = struct.Struct("=68xI28xI")  # the round trip in microseconds, and the packets resent
RESENT_AFTER = 0.95  # seconds, after which either end sends its packet again


class Answer(NamedTuple):
    outcome: str
    seconds: float = 0  # for the round trip, by the kernel's clock
    was_resent: bool = False  # It was lost, or its answer was, or that took over a second.
    error: str = ""


def knock(addresses: Sequence[Address], patience: float) -> list[Answer]:
    """An answer for each, in order. It returns as soon as all have one."""
    answers, poll = [Answer(DROPPED)] * len(addresses), select.poll()
    waiting: dict[int, tuple[int, socket.socket]] = {}

    def collect(seconds: float) -> None:
        for descriptor, _events in poll.poll(1000 * seconds):
            poll.unregister(descriptor)
            index, link = waiting.pop(descriptor)
            with link:  # The kernel holds its last packet back for only 200 ms.
                answers[index] = _answer_on(link)

    with contextlib.ExitStack() as links:
        for index, address in enumerate(addresses):
            try:
                link = links.enter_context(_socket_for(address))
                link.connect(address)
            except BlockingIOError:
                waiting[link.fileno()] = index, link
                poll.register(link, select.POLLOUT)
            except OSError as error:
                answers[index] = _failure(error.errno or 0)
            collect(0)
        deadline = time.monotonic() + patience
        while waiting and (left := deadline - time.monotonic()) > 0:
            collect(left)
    return answers


def _socket_for(address: Address) -> socket.socket:
    family = socket.AF_INET6 if address.is_ipv6 else socket.AF_INET
    link = socket.socket(family, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 0)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, HALF_OPEN_MSS)
    link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
    link.setsockopt(socket.SOL_SOCKET, socket.SO_PRIORITY, PROBE_PRIORITY)
    return link


def _answer_on(link: socket.socket) -> Answer:
    if error := link.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
        return _failure(error)
    figures = link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
    microseconds, resent = _TCP_INFO.unpack(figures)
    seconds = microseconds / 1e6
    return Answer(ANSWERED, seconds, was_resent=resent > 0 or seconds > RESENT_AFTER)


def _failure(error: int) -> Answer:
    if error in OUR_SHORTAGES:
        return Answer(UNCHECKED)
    return Answer(REFUSED if error == errno.ECONNREFUSED else DROPPED, error=os.strerror(error))
