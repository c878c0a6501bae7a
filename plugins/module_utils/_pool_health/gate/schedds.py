"""Whether this worker reaches each submit node, as a starter has to."""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Collection, Iterator, Mapping
from functools import partial

from ..._cedar.sinful import Address, find_sinful
from ..._condor.collector import status_rows
from ..._node.errors import NodeError
from ..._probe.services import Failure, why_none_answers
from ..._text import printable
from .checks import Check
from .refusals import Refusal, of_a_schedd

_LISTED_FOR, _AFTER_A_FAILURE = 3600, 300
_RETEST = 5
_MAX_SCHEDDS = 20


class Schedds:
    def __init__(self) -> None:
        # What the watcher probes anyway, and whether each has answered. No other is called.
        self.probed: Mapping[Address, bool] = {}
        self._addresses: dict[str, Collection[Address]] = {}  # by the schedd's name
        self._checks: dict[str, Check] = {}
        self._due = -math.inf
        self._cut_off: Collection[str] = ()  # for which the checks were last prompted

    def look(self, cut_off: Collection[str], moment: float) -> None:
        """The watcher's probes may miss a host before any job has failed for it."""
        if moment >= self._due and self.probed:
            self._due = moment + _AFTER_A_FAILURE
            threading.Thread(target=self._list, args=[moment], daemon=True).start()
        for name in self._addresses.keys() - self._checks.keys():
            if self._to_call(name) and len(self._checks) < _MAX_SCHEDDS:
                test = partial(self._failure, name)
                self._checks[name] = Check(name, test, _RETEST, is_routine=False)
                self._cut_off = ()
        if cut_off and cut_off != self._cut_off:
            self.prompt()
        self._cut_off = cut_off

    def prompt(self) -> None:
        for each in self._checks.values():
            each.prompt()

    def refusals(self) -> Iterator[Refusal]:
        for name, check in self._checks.items():
            if trouble := check.trouble:
                yield of_a_schedd(name, f"{trouble.server} {trouble.why}", trouble.since)

    def _list(self, moment: float) -> None:
        with contextlib.suppress(NodeError):
            rows = status_rows("schedd", "true", ["Name", "MyAddress"])
            self._addresses = self._addresses | {
                printable(name): {*sinful.addresses, *sinful.private_addresses}
                for name, address in rows[:1000]
                if (sinful := find_sinful(address)) and not sinful.is_behind_ccb
            }
            self._due = moment + (_LISTED_FOR if rows else _AFTER_A_FAILURE)

    def _to_call(self, name: str) -> list[Address]:
        """An address that has never answered proves nothing while the schedd has another."""
        advertised, probed = self._addresses[name], self.probed
        known = sorted(each for each in advertised if each in probed)
        is_telling = len(known) == len(advertised) or any(probed[each] for each in known)
        return known if is_telling else []

    def _failure(self, name: str) -> Failure | None:
        addresses = self._to_call(name)
        why = addresses and why_none_answers(addresses)
        return Failure(str(addresses[0]), why) if why else None
