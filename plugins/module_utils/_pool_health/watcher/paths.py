"""Confirms, by a call of its own, that a peer which leaves HTCondor unanswered is out of reach."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from ..._cedar.sinful import Address
from ..._probe.prober import DROPPED, MTU, REFUSED, UNCHECKED, Target, probe
from ..findings import CRITICAL, Calls, Finding
from ..fleet.broken_paths import PATH_FIXES
from .episodes import Episodes

PATIENCE = 4  # enough for two lost SYNs
_NOTICED_AFTER = 3
_LASTING = 10  # A swap of the shared port daemon holds its callers for less.
_AT_ONCE, _MAX_PEERS = 10, 1000
_PAUSE, _LONGEST_PAUSE = 2, 60
_FORGOTTEN = 660  # when no daemon has called it for that long
_ITSELF = "self"  # the endpoint of a shared port daemon


@dataclass
class _Suspect:
    address: Address
    since: float
    last_call: float
    next_probe: float = 0  # this and `noticed` are monotonic
    noticed: float = 0
    failures: int = 0
    machine: str = ""
    should_listen: bool = False  # The collector lists it.


def probe_paths(addresses: list[Address]) -> dict[Address, str]:
    """DROPPED, REFUSED, MTU or UNCHECKED; or nothing if it connects, whatever the daemon does."""
    outcomes = {}
    large = probe([Target(each, _ITSELF, is_padded=True) for each in addresses], PATIENCE)
    lost = [each.target.address for each in large if each.is_lost]
    small = dict(zip(lost, probe([Target(each, _ITSELF) for each in lost], PATIENCE / 2)))
    for address, result in zip(addresses, large):
        if again := small.get(address):
            outcomes[address] = DROPPED if again.is_lost or again.outcome == DROPPED else MTU
        else:
            outcomes[address] = result.outcome * (result.outcome in {DROPPED, REFUSED, UNCHECKED})
    return outcomes


class Paths:
    def __init__(self, episodes: Episodes, machine_at: Callable[[str], str]) -> None:
        self._episodes, self._machine_at = episodes, machine_at
        self._suspects: dict[str, _Suspect] = {}
        self._cleared: dict[str, float] = {}  # until when each is not called again
        self._next_round = 0.0
        self._being_probed: list[Address] = []

    def suspect(self, unanswered: Collection[Address], now: float) -> None:
        moment = time.monotonic()
        self._cleared = {host: until for host, until in self._cleared.items() if until > moment}
        for each in unanswered:
            if each.host in self._suspects:
                if each not in self._being_probed:  # That call may be our own.
                    self._suspects[each.host].last_call = now
            elif each.host not in self._cleared and len(self._suspects) < _MAX_PEERS:
                self._suspects[each.host] = _Suspect(each, now - _NOTICED_AFTER, now, 0, moment)
        for host, suspect in list(self._suspects.items()):
            if now - suspect.last_call > _FORGOTTEN:
                self._forget(host, suspect.last_call)

    @property
    def rejecting(self) -> frozenset[Address]:
        return frozenset(each.address for each in self._suspects.values() if each.should_listen)

    def rejected_by(self, peers: Mapping[Address, float], now: float) -> None:
        self.suspect(peers, now)
        for address, since in peers.items():
            if (suspect := self._suspects.get(address.host)) and not suspect.failures:
                suspect.since = max(since, self._episodes.last_end(("path", address.host)))
                suspect.should_listen = True

    def due(self) -> list[Address]:
        moment = time.monotonic()
        waiting = [each for each in self._suspects.values() if each.next_probe <= moment]
        if not waiting or moment < self._next_round:
            return []
        self._next_round = moment + PATIENCE + _PAUSE
        waiting.sort(key=lambda each: each.next_probe)
        self._being_probed = [each.address for each in waiting[:_AT_ONCE]]
        return self._being_probed

    def take(self, outcomes: dict[Address, str], now: float) -> None:
        moment, self._being_probed = time.monotonic(), []
        for address, outcome in outcomes.items():
            if not (suspect := self._suspects.get(address.host)) or outcome == UNCHECKED:
                continue
            if not outcome or (outcome == REFUSED and not suspect.should_listen):
                self._forget(address.host, now - PATIENCE / 2)
                self._cleared[address.host] = moment + _LASTING
                continue
            suspect.failures += 1
            suspect.machine = suspect.machine or self._machine_at(address.host)
            lasted = moment - suspect.noticed
            suspect.next_probe = moment + min(_LONGEST_PAUSE, lasted / 20)
            if suspect.failures > 1 and lasted + _NOTICED_AFTER >= _LASTING:
                self._episodes.begin(
                    ("path", address.host), _finding(suspect, outcome), suspect.since
                )

    def _forget(self, host: str, end: float) -> None:
        del self._suspects[host]
        self._episodes.end(("path", host), end)


def _finding(suspect: _Suspect, outcome: str) -> Finding:
    address = suspect.address
    what = {MTU: "Large packets do not reach", REFUSED: "Calls are refused at"}.get(
        outcome, "Nothing answers at"
    )
    return Finding(
        "path_mtu" if outcome == MTU else "path_broken",
        CRITICAL,
        f"{what} {address}, which HTCondor on this host is calling.",
        {"address": str(address), "probe": outcome},
        "" if outcome == MTU else PATH_FIXES[outcome],
        subject=suspect.machine,
        calls=Calls("failed" if outcome == REFUSED else "dropped", "", (address.host,)),
    )
