"""Tells a shared port daemon that loses clients from daemons behind it that are only slow."""

from __future__ import annotations

import time

from .._condor.config import Config
from .._condor.layout import daemon_endpoints
from .._node.errors import NodeError
from .._node.sockets import full_abstract_listeners
from .._probe.local import running_targets
from .._probe.prober import ANSWERED, CLOSED, REFUSED, Result, Target, probe

_STRIKES = 3
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 16


class HandoffError(NodeError):
    """The shared port daemon itself is at fault."""


class HandoffTest:
    def __init__(self, config: Config, patience: int) -> None:
        self._config, self._patience = config, patience
        self._expected: set[str] = set()

    def note_who_answers(self) -> bool:
        """The same must answer afterwards. Return whether any does."""
        results = probe(running_targets(self._config), self._patience)
        self._expected = {each.target.endpoint for each in results if each.outcome == ANSWERED}
        return bool(self._expected)

    def loses_clients(self) -> bool:
        """A quick look, in which a slow node passes."""
        results = probe(self._targets(), _FIRST_WAIT)
        return bool(results) and self._lost(results) == results

    def require_handoffs(self, mark: int = 0) -> None:
        """Return as soon as one daemon answers and no connection to another is lost."""
        deadline, wait, strikes = time.monotonic() + self._patience, _FIRST_WAIT, 0
        while True:
            results = probe(self._targets(), wait, mark)
            if lost := self._lost(results):
                strikes += 1
                if strikes == _STRIKES:
                    raise HandoffError(str(lost[0]))
                time.sleep(_FIRST_WAIT)
            elif any(each.outcome == ANSWERED for each in results):
                return
            elif time.monotonic() > deadline:
                self._blame_for_silence(results, mark)
            wait = min(2 * wait, _LONGEST_WAIT)

    def require_answers(self, results: list[Result]) -> None:
        """Of each daemon that answered before, unless it has ended since."""
        awaited = {each.endpoint for each in self._targets()} & self._expected
        for each in results:
            if each.target.endpoint in awaited and each.outcome != ANSWERED:
                raise self._slow(each.target.daemon)

    def _targets(self) -> list[Target]:
        return [
            each
            for each in running_targets(self._config)
            if each.endpoint in self._expected or each.daemon == "master"
        ]

    def _lost(self, results: list[Result]) -> list[Result]:
        """Those that were turned away from a daemon that is there and has room."""
        names, full = daemon_endpoints(self._config), full_abstract_listeners()
        ready = {endpoint for endpoint, name in names.items() if name not in full}
        return [
            each
            for each in results
            if each.outcome in {CLOSED, REFUSED} and each.target.endpoint in ready
        ]

    def _blame_for_silence(self, results: list[Result], mark: int) -> None:
        itself = [Target(each.target.address, "self") for each in results[:1]]
        if any(each.outcome == ANSWERED for each in probe(itself, _LONGEST_WAIT, mark)):
            raise self._slow("master")
        raise HandoffError(f"it answered nothing for {self._patience} s.")

    def _slow(self, daemon: str) -> NodeError:
        return NodeError(
            f"The new shared port daemon is serving, but the {daemon} has not answered for"
            f" {self._patience} s: it is stopped or very busy. See its log, and run again. On a"
            " slow node, raise shared_port_timeout."
        )
