"""Finds a path that loses only large packets.

A large ping that goes unanswered, or a stalled connection, is only a reason to look, since many
networks limit pings. The proof is a large request and a small one to the peer's shared port.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from ..._cedar.sinful import Address
from ..._node.errors import NodeError
from ..._probe.pings import Pings
from ..._probe.prober import MTU, Target, probe_full_size
from .episodes import Sighting
from .errands import Errand
from .paths import path_finding

# The seconds between two pings, by `one_in`, which grows with the pool.
_PAUSES, _IN_THE_LARGEST, _AFTER_A_MISS = {1: 4, 10: 8, 100: 30}, 120, 8
_MISSES = 2  # in a row
_MOST_PINGS, _FOLLOWED_UP = 40, 10  # at once
_PROVED_FOR, _FORGOTTEN = 60, 660
_ITSELF = "self"  # the endpoint of a shared port daemon


@dataclass
class _Pinged:
    address: Address
    due: float = 0
    has_answered: bool = False
    missed: int = 0  # with any that is on its way
    since: float = 0  # when the first of those was sent


class Sizes:
    def __init__(self, one_in: int) -> None:
        self._pause, self._pings = _PAUSES.get(one_in, _IN_THE_LARGEST), Pings()
        self._pinged: dict[str, _Pinged] = {}
        self._missing: list[_Pinged] = []
        self.lose_large: set[str] = set()
        self._asked: dict[str, float] = {}  # when each last got the two requests
        self._errand: Errand[dict[str, bool]] | None = None

    def look(
        self, probed: Mapping[Address, bool], stalled: Collection[Address], now: float
    ) -> None:
        """`probed` has the peers that were just probed, each with whether its path is sound."""
        self._pinged = {h: each for h, each in self._pinged.items() if now - each.due < _FORGOTTEN}
        for host in self._pings.answers() & self._pinged.keys():
            self._pinged[host].has_answered, self._pinged[host].missed = True, 0
        for address, is_sound in probed.items():
            if not is_sound and address.host in self._pinged:
                self._pinged[address.host].missed = 0
        self._missing = [e for e in self._pinged.values() if e.has_answered and e.missed >= _MISSES]
        self._follow_up([*stalled, *(each.address for each in self._missing)], now)
        sound = (
            self._pinged.setdefault(a.host, _Pinged(a)) for a, is_so in probed.items() if is_so
        )
        for each in sorted(sound, key=lambda each: each.due)[:_MOST_PINGS]:
            if each.due <= now:
                self._ping(each, now)

    def sightings(self) -> Iterator[Sighting]:
        for each in self._missing:
            if (host := each.address.host) in self.lose_large:
                summary = f"Small packets reach {host}, and large ones not."
                yield host, path_finding("path_mtu", each.address, summary, {}, each.since)

    def _ping(self, peer: _Pinged, now: float) -> None:
        self._pings.send(peer.address)
        pause = _AFTER_A_MISS if peer.has_answered and peer.missed else self._pause
        peer.due = now + min(pause, self._pause) - 0.5
        if not peer.missed:
            peer.since = now
        peer.missed += 1

    def _follow_up(self, suspects: list[Address], now: float) -> None:
        if self._errand and self._errand.is_done():
            errand, self._errand = self._errand, None
            with contextlib.suppress(NodeError):
                for host, is_lost in errand.result().items():
                    if is_lost:
                        self.lose_large.add(host)
                    else:
                        self._acquit(host)
        self.lose_large &= {each.host for each in suspects}
        self._asked = {host: at for host, at in self._asked.items() if now - at < _PROVED_FOR}
        due = [*{a.host: a for a in suspects if a.host not in self._asked}.values()][:_FOLLOWED_UP]
        if due and not self._errand:
            with contextlib.suppress(OSError):  # Without room for a process, it is tried again.
                self._errand = Errand(partial(_loses_large_packets, due), 20)
                self._asked |= {each.host: now for each in due}

    def _acquit(self, host: str) -> None:
        """Its large requests arrive, so its pings tell nothing until one is answered again."""
        self.lose_large.discard(host)
        if host in self._pinged:
            self._pinged[host].has_answered = False


def _loses_large_packets(addresses: list[Address]) -> dict[str, bool]:
    results = probe_full_size([Target(each, _ITSELF) for each in addresses], 2)
    return {each.target.address.host: each.outcome == MTU for each in results}
