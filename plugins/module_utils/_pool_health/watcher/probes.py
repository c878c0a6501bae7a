"""Probes the inventory's servers, and the peers that HTCondor on this host calls, at a set rate."""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ..._cedar.sinful import Address
from ..._probe.half_open import Answer, knock
from ..._probe.prober import UNCHECKED
from ..findings import CRITICAL, INFO, WARNING, Finding
from ..interface import Severity
from .episodes import CONFIRMED, Sighting
from .paths import Path

# By `one_in`, which grows with the pool: the seconds between two probes of a sound path, and the
# probes in each round of a path that has lost one. Rounds are two seconds apart.
_PACES = {1: (2, 20), 10: (2, 10), 100: (4, 4)}
IN_THE_LARGEST = 6, 2
_PATIENCE = 1.9  # A lost probe is sent again after a second.
_MOST_IN_A_ROUND, _MOST_FOLLOWED_UP = 100, 200
_FORGOTTEN = 660  # when HTCondor has not called it for that long
_CALLED_AGAIN = 180  # Each negotiation leads to a wrong address, until its worker has another.
_IN_USE = 30
_MAX_PEERS = 10_000


@dataclass
class _Peer:
    path: Path
    is_server: bool = False  # by the inventory
    used: float = -math.inf  # when HTCondor last had a socket to it
    dialled: float = -math.inf  # when a call of HTCondor's last went unanswered
    due: float = 0

    def counts(self, now: float) -> bool:
        """An address may be none of HTCondor's, and a worker without jobs is free to leave."""
        path = self.path
        is_known = self.is_server or path.has_answered
        if now - self.dialled < (_FORGOTTEN if is_known else _CALLED_AGAIN):
            return True
        if self.is_server and not (path.is_refused and now - (path.cut_since or 0) > _FORGOTTEN):
            return path.has_answered
        return path.has_answered and self.used >= (path.cut_since or 0) + CONFIRMED / 2

    def severity_of(self, finding: Finding, now: float) -> Severity:
        """One server's outage must not make every worker critical, since START may test that."""
        if finding.id == "path_broken" and self.dialled >= finding.start:
            return CRITICAL
        return WARNING if now - self.used < _IN_USE else INFO


class Probes:
    def __init__(self, one_in: int) -> None:
        self._interval, self._many = _PACES.get(one_in, IN_THE_LARGEST)
        self._peers: dict[Address, _Peer] = {}
        self._servers: list[_Peer] = []
        self._in_doubt: dict[Address, _Peer] = {}

    @property
    def servers_that_answered(self) -> list[str]:
        return [each.path.address.host for each in self._servers if each.path.has_answered]

    @property
    def probed(self) -> dict[Address, bool]:
        """The first peers, each with whether it has ever answered."""
        return {
            a: peer.path.has_answered for a, peer in islice(self._peers.items(), _MOST_IN_A_ROUND)
        }

    @property
    def cut_off(self) -> set[str]:
        return {each.host for each, peer in self._in_doubt.items() if peer.path.cut_since}

    def called_in_vain(self, now: float) -> dict[str, float]:
        """The addresses that are cut off though HTCondor calls them, each with since when."""
        return {
            address.host: since
            for address, peer in self._in_doubt.items()
            if (since := peer.path.cut_since) and peer.used > max(since, now - _IN_USE)
        }

    def add_server(self, address: Address) -> None:
        peer = self._peers.setdefault(address, _Peer(Path(address)))
        if not peer.is_server:
            peer.is_server = True
            self._servers.append(peer)

    def learn(
        self, called: Collection[Address], unanswered: Collection[Address], now: float
    ) -> None:
        for each in called:
            if each not in self._peers and len(self._peers) < _MAX_PEERS:
                self._peers[each] = _Peer(Path(each))
            if peer := self._peers.get(each):
                peer.used, peer.dialled = now, now if each in unanswered else peer.dialled

    def run(self, now: float) -> dict[Address, bool]:
        """Return whether each path that it probed is sound. It waits up to two seconds."""
        probes = {peer.path.address: count for peer, count in self._due(now)}
        answers = iter(knock([a for a, count in probes.items() for _ in range(count)], _PATIENCE))
        return {
            address: self._take(self._peers[address], [next(answers) for _ in range(count)], now)
            for address, count in probes.items()
        }

    def sightings(self, now: float) -> Iterator[Sighting]:
        for address, peer in self._in_doubt.items():
            for each in peer.path.findings() if peer.counts(now) else ():
                yield str(address), replace(each, severity=peer.severity_of(each, now))

    def _due(self, now: float) -> Iterator[tuple[_Peer, int]]:
        """Those in doubt come first, so a fault of many slows only the round of the others."""
        followed = [each for each in self._in_doubt.values() if each.counts(now)]
        due = (each for each in self._peers.values() if each.due <= now)
        yield from ((each, 1) for each in heapq.nsmallest(_MOST_IN_A_ROUND, due, lambda e: e.due))
        most = min(self._many, _MOST_FOLLOWED_UP // max(1, len(followed)))
        yield from ((each, most if each.path.needs_many_probes else 1) for each in followed)

    def _take(self, peer: _Peer, answers: list[Answer], now: float) -> bool:
        path = peer.path
        if sent := [each for each in answers if each.outcome != UNCHECKED]:
            path.take(sent, now)
        is_worth_it = peer.counts(now) or now - peer.used < _IN_USE
        peer.due = now + (self._interval - 0.5 if is_worth_it else _IN_USE)
        self._in_doubt.pop(path.address, None)
        if not peer.is_server and now - peer.used > _FORGOTTEN:
            del self._peers[path.address]
        elif path.is_in_doubt and is_worth_it and len(self._in_doubt) < _MOST_FOLLOWED_UP:
            self._in_doubt[path.address] = peer
        return path.has_answered and not path.is_in_doubt
