"""Finds a server from which jobs do not get their input."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterator

from ..._text import counted
from ..findings import WARNING, Finding
from ..history.records import OF_ITS_PEER, Attempt
from ..logs.transfers import failed_server
from .episodes import Sighting

_STUCK, _TIMES_THE_USUAL = 8, 5
_REMEMBERED = 120  # seconds for which a failure counts
_USUAL_OF, _MAX_SERVERS, _MAX_FAILURES = 100, 100, 200


class Downloads:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[str, Attempt]] = {}  # by the job
        self._failed: deque[tuple[str, Attempt]] = deque(maxlen=_MAX_FAILURES)
        self._took: dict[str, deque[float]] = {}  # the seconds of each server's last downloads

    def take(self, attempt: Attempt) -> None:
        server = attempt.server
        self._waiting.pop(attempt.job, None)
        if attempt.end and (failed := failed_server(attempt.reason)):
            self._failed.append((failed, attempt))
        elif server and not (attempt.end or attempt.executing):
            self._waiting[attempt.job] = server, attempt
        elif (
            server
            and attempt.executing
            and not attempt.end
            and (server in self._took or len(self._took) < _MAX_SERVERS)
        ):
            took = self._took.setdefault(server, deque(maxlen=_USUAL_OF))
            took.append(attempt.executing - attempt.start)

    def sightings(self, troubled: Collection[str], now: float) -> Iterator[Sighting]:
        """A user chooses the URLs, and a worker may be at fault, so it takes several of each."""
        patience = {
            server: max(_STUCK, _TIMES_THE_USUAL * sorted(took)[len(took) * 3 // 4])
            for server, took in self._took.items()
        }
        stuck = ((s, e) for s, e in self._waiting.values() if now - e.start > patience.get(s, now))
        failed = ((s, each) for s, each in self._failed if now - (each.end or 0) < _REMEMBERED)
        by_server: dict[str, list[Attempt]] = defaultdict(list)
        for server, attempt in (*failed, *stuck):
            if attempt.address not in troubled:
                by_server[server].append(attempt)
        for server, attempts in by_server.items():
            if len({e.owner for e in attempts}) > 1 and len({e.machine for e in attempts}) > 1:
                yield server, _finding(server, attempts)


def _finding(server: str, attempts: list[Attempt]) -> Finding:
    summary = (
        f"{counted(len(attempts), 'job')} of several users, on several workers, failed to get files"
        f" from {server}, or waited {_TIMES_THE_USUAL} times as long as usual for them."
    )
    return Finding(
        "transfers_failing",
        WARNING,
        summary,
        {"server": server},
        subject=OF_ITS_PEER,
        first=min(each.start for each in attempts),
        last=max(each.end or 0 for each in attempts) if all(e.end for e in attempts) else None,
        peers=[server],
        jobs=[each.job for each in attempts],
        lines=[each.reason for each in attempts if each.reason][-1:],
    )
