"""Looks the collectors' names up when there is a reason to, and for as long as that goes wrong."""

from __future__ import annotations

import contextlib
import socket
from collections.abc import Sequence
from functools import partial

from ..._node.errors import NodeError
from ..._text import name_a_few
from ..findings import CRITICAL, WARNING, Finding
from .episodes import Sighting
from .errands import Errand

_SLOW, _GIVEN_UP = 3, 120
_PAUSE = 30  # after lookups that went well
_FIX = "See that `getent hosts` finds it here: look at /etc/hosts and /etc/resolv.conf."


class Names:
    def __init__(self) -> None:
        self._errand: Errand[list[str]] | None = None
        self._began = self._due = 0.0
        self._since: float | None = None  # of the trouble
        self._found: list[Sighting] = []

    def suspect(self, now: float, *, is_urgent: bool) -> None:
        if is_urgent or now >= self._due:
            self._since = self._since or now

    def look(self, names: Sequence[str], now: float) -> list[Sighting]:
        if self._errand:
            is_slow, unresolved = now - self._began > _SLOW * len(names), []
            if is_done := self._errand.is_done():
                with contextlib.suppress(NodeError):
                    unresolved = self._errand.result()
                self._errand = None
            if is_done or is_slow:
                self._take(names, unresolved, now, is_slow=is_slow)
        # A fault that has lasted long is looked at less often.
        if self._since and not self._errand and now - self._began > (now - self._since) / 20:
            with contextlib.suppress(OSError):
                self._errand, self._began = Errand(partial(_unresolved, names), _GIVEN_UP), now
        return self._found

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


def _unresolved(names: Sequence[str]) -> list[str]:
    failed = list(names)
    for name in names:
        with contextlib.suppress(OSError, UnicodeError):
            socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
            failed.remove(name)
    return failed
