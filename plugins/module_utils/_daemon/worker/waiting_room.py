"""Holds the clients of busy endpoints, in order, and logs each episode."""

from __future__ import annotations

import contextlib
import fcntl
import math
import os
import select
import termios
import time
from _socket import SHUT_RDWR
from collections import OrderedDict
from collections.abc import Callable

from ..shared.counters import Counts
from ..shared.waiting_client import WaitingClient, clear_waiting_mark, set_waiting_mark
from .client_sockets import Client
from .copy_sender import CopySender
from .handoff import WORTH_RETRYING, Endpoint
from .log_limiter import SUMMARY_INTERVAL

# The kernel has no event for "a unix listen queue has room", so we poll.
_FIRST_RETRY = 0.001
_SLOWEST_RETRY = 0.05
_TURN = 32  # clients of one endpoint to pass before the others get a turn
_EPISODE_GAP = 5  # seconds without a waiting client that end an episode
_MAX_LOGGED_EPISODES = 20
_OUTCOMES = ("passed", "expired", "left", "refused", "absent")


class _Waiter:
    __slots__ = ("client", "deadline", "line", "since")

    def __init__(self, client: Client, line: _Line, since: float, deadline: float) -> None:
        self.client, self.line, self.since, self.deadline = client, line, since, deadline

    def describe(self) -> WaitingClient:
        name = self.line.endpoint.name.decode()
        return WaitingClient(self.client.descriptor, name, self.since, self.deadline)


class _Line:
    """One endpoint's waiting clients, from the start of an episode to its end."""

    def __init__(self, endpoint: Endpoint, now: float, *, logged: bool) -> None:
        self.endpoint, self.logged = endpoint, logged
        self.waiters: OrderedDict[int, _Waiter] = OrderedDict()
        self.retry_delay, self.retry_at = _FIRST_RETRY, now + _FIRST_RETRY
        self.started = self.last_busy = self.summarised = now
        self.outcomes = dict.fromkeys(_OUTCOMES, 0)
        self.longest_wait = 0.0

    def summary(self) -> str:
        outcomes = ", ".join(f"{count} {name}" for name, count in self.outcomes.items())
        return f"{len(self.waiters)} waiting, {outcomes}; longest wait {self.longest_wait:.1f}s"


class WaitingRoom:
    def __init__(
        self,
        epoll: select.epoll,
        deliver: Callable[[Endpoint, Client], int],
        log: Callable[[str], object],
        port_counts: Counts,
    ) -> None:
        self._epoll, self._deliver, self._log, self._port_counts = epoll, deliver, log, port_counts
        self.copies = CopySender(epoll)
        self.waiters: dict[int, _Waiter] = {}
        self.queued: dict[bytes, _Line] = {}  # the lines with somebody in them
        self._episodes: dict[bytes, _Line] = {}

    def hold(self, endpoint: Endpoint, client: Client, seconds: int, reason: int) -> None:
        now = time.monotonic()
        # A deadline of 0 means "under a second left".
        deadline = math.inf if seconds < 0 else now + max(seconds, 1)
        self.add(endpoint, client, now, deadline, reason)
        endpoint.counts["waited"] += 1

    def add(
        self, endpoint: Endpoint, client: Client, since: float, deadline: float, reason: int
    ) -> None:
        line = self._episodes.get(endpoint.name) or self._start_episode(endpoint, reason, since)
        self.queued[endpoint.name] = line
        descriptor, waiter = client.descriptor, _Waiter(client, line, since, deadline)
        self.waiters[descriptor] = line.waiters[descriptor] = waiter
        self._epoll.register(descriptor, select.EPOLLRDHUP | select.EPOLLET)
        set_waiting_mark(descriptor)
        self.copies.add(waiter.describe())
        endpoint.counts["waiting"] += 1
        peak = max(self._port_counts["waiting_peak"], len(self.waiters))
        self._port_counts["waiting_peak"] = peak

    def send_copies(self, descriptor: int) -> None:
        self.copies.start_over(descriptor, (waiter.describe() for waiter in self.waiters.values()))

    def longest_line(self) -> int:
        return max((len(line.waiters) for line in self.queued.values()), default=0)

    def refuse_one(self) -> None:
        """Turn away the latest arrival of the longest line."""
        line = max(self.queued.values(), key=lambda line: len(line.waiters))
        self._release(next(reversed(line.waiters.values())), "refused", time.monotonic())

    def on_hang_up(self, descriptor: int, events: int, grace: int) -> None:
        waiter, now = self.waiters[descriptor], time.monotonic()
        broken = events & (select.EPOLLERR | select.EPOLLHUP)
        if broken or fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)) == bytes(4):
            self._release(waiter, "left", now)
        else:
            # It may have sent a one-way message, such as an ad update, which is still worth having.
            waiter.deadline = min(waiter.deadline, now + grace)

    def retry(self, now: float) -> float:
        """Serve the lines that are due, and return when the next one is."""
        for line in [line for line in self.queued.values() if line.retry_at <= now]:
            self._serve(line, now)
        return min((line.retry_at for line in self.queued.values()), default=math.inf)

    def sweep(self, now: float) -> None:
        for waiter in [waiter for waiter in self.waiters.values() if waiter.deadline <= now]:
            self._release(waiter, "expired", now)
        for name, line in list(self._episodes.items()):
            if not line.waiters and now - line.last_busy >= _EPISODE_GAP:
                del self._episodes[name]
                self._log_episode(line, f"is free again after {line.last_busy - line.started:.1f}s")
            elif now - line.summarised >= SUMMARY_INTERVAL:
                line.summarised = now
                self._log_episode(line, f"has been busy for {now - line.started:.0f}s")

    def _serve(self, line: _Line, now: float) -> None:
        delay = min(line.retry_delay * 2, _SLOWEST_RETRY)
        for _turn in range(min(_TURN, len(line.waiters))):
            waiter = next(iter(line.waiters.values()))
            if waiter.deadline <= now:
                self._release(waiter, "expired", now)
                continue
            # Cleared first: should we die here, losing this client beats passing it twice.
            clear_waiting_mark(waiter.client.descriptor)
            error = self._deliver(line.endpoint, waiter.client)
            if error in WORTH_RETRYING:
                set_waiting_mark(waiter.client.descriptor)
                line.retry_delay, line.retry_at = delay, now + delay
                return
            self._release(waiter, "absent" if error else "passed", now)
            delay = _FIRST_RETRY
        line.retry_delay, line.retry_at = _FIRST_RETRY, now

    def _release(self, waiter: _Waiter, outcome: str, now: float) -> None:
        line, descriptor = waiter.line, waiter.client.fileno()
        # Closing does not leave epoll while the daemon holds the socket too.
        self._epoll.unregister(descriptor)
        if outcome != "passed":
            clear_waiting_mark(descriptor)
            with contextlib.suppress(OSError):
                waiter.client.shutdown(SHUT_RDWR)  # The supervisor closes its copy only later.
        waiter.client.close()
        self.copies.remove(descriptor)
        del self.waiters[descriptor], line.waiters[descriptor]
        if not line.waiters:
            del self.queued[line.endpoint.name]
        waited = max(0.0, now - waiter.since)
        counts = line.endpoint.counts
        counts["waiting"] -= 1
        counts["wait_seconds"] += waited
        if outcome != "passed":
            counts[outcome] += 1
        line.outcomes[outcome] += 1
        line.last_busy, line.longest_wait = now, max(line.longest_wait, waited)

    def _start_episode(self, endpoint: Endpoint, reason: int, now: float) -> _Line:
        logged = len(self._episodes) < _MAX_LOGGED_EPISODES
        line = self._episodes[endpoint.name] = _Line(endpoint, now, logged=logged)
        if logged:
            self._log(
                f"SharedPortServer: endpoint {endpoint.name.decode()} is busy, holding its clients:"
                f" {os.strerror(reason)} (err={reason})"
            )
        return line

    def _log_episode(self, line: _Line, news: str) -> None:
        if line.logged:
            name = line.endpoint.name.decode()
            self._log(f"SharedPortServer: endpoint {name} {news}: {line.summary()}")
