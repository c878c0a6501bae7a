"""Looks the collectors' names up when there is a reason to, and for as long as that goes wrong."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ..._node.errors import NodeError
from ..._text import name_a_few
from ..findings import CRITICAL, WARNING, Finding
from .episodes import Sighting
from .errands import Errand

_SLOW, _GIVEN_UP = 3, 120
_PAUSE = 30  # after lookups that went well
_MAX_FORMER = 20
_FIX = "See that `getent hosts` finds it here: look at /etc/hosts and /etc/resolv.conf."


class Names:
    def __init__(self) -> None:
        self._errand: Errand[dict[str, set[str]]] | None = None
        self._began = self._due = 0.0
        self._since: float | None = None  # of the trouble
        self._found: list[Sighting] = []
        self._addresses: dict[str, set[str]] = {}  # by the name
        self._former: dict[str, str] = {}  # the name that each address used to have

    def suspect(self, now: float, *, is_urgent: bool) -> None:
        if is_urgent or now >= self._due:
            self._since = self._since or now

    def look(
        self, names: Sequence[str], in_vain: Mapping[str, float], now: float
    ) -> list[Sighting]:
        """`in_vain` has each address that HTCondor calls in vain, and since when."""
        if in_vain or (names and not self._began):
            self.suspect(now, is_urgent=False)
        if self._errand:
            is_slow, answers = now - self._began > _SLOW * len(names), {}
            if is_done := self._errand.is_done():
                with contextlib.suppress(NodeError):
                    answers = self._errand.result()
                self._errand = None
            if is_done or is_slow:
                self._remember(answers)
                self._take(names, [n for n in answers if not answers[n]], now, is_slow=is_slow)
        # A fault that has lasted long is looked at less often.
        if self._since and not self._errand and now - self._began > (now - self._since) / 20:
            with contextlib.suppress(OSError):
                self._errand, self._began = Errand(partial(_looked_up, names), _GIVEN_UP), now
        return [*self._found, *self._moved(in_vain)]

    def _remember(self, answers: Mapping[str, set[str]]) -> None:
        for name, addresses in answers.items():
            if addresses:
                self._former |= dict.fromkeys(self._addresses.get(name, ()), name)
                self._addresses[name] = addresses
        gone = [(a, name) for a, name in self._former.items() if a not in self._addresses[name]]
        self._former = dict(gone[-_MAX_FORMER:])

    def _moved(self, in_vain: Mapping[str, float]) -> Iterator[Sighting]:
        for address in self._former.keys() & in_vain.keys():
            name = self._former[address]
            summary = (
                f"{name} now resolves to {name_a_few(sorted(self._addresses[name]), 2)}, and"
                f" HTCondor here still calls {address}, where it gets no answer."
            )
            found = Finding("collector_moved", CRITICAL, summary, {}, peers=[address])
            found.first = in_vain[address]
            yield address, found

    def _take(
        self, names: Sequence[str], unresolved: list[str], now: float, *, is_slow: bool
    ) -> None:
        if unresolved:
            summary = f"The collector's name, {name_a_few(unresolved, 3)}, does not resolve here."
            found = Finding("name_unresolved", CRITICAL, summary, {"names": unresolved}, _FIX)
        elif is_slow:
            summary = (
                f"To look up {name_a_few(names, 3)} takes over {now - self._began:.0f} s here."
            )
            found = Finding("dns_slow", WARNING, summary, {"names": list(names)})
        else:
            self._found, self._since, self._due = [], None, now + _PAUSE
            return
        found.first = self._since
        self._found = [("", found)]


def _looked_up(names: Sequence[str]) -> dict[str, set[str]]:
    answers: dict[str, set[str]] = {name: set() for name in names}
    for name in names:
        with contextlib.suppress(OSError, UnicodeError):
            found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
            answers[name] = {str(each[4][0]) for each in found}
    return answers
