"""Checks the needs, and closes and opens the gate.

It has a process of its own, as it must answer within a job's start whatever the watcher is doing.
"""

from __future__ import annotations

import contextlib
import logging
import os
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ..._atomic import replace_file
from ..._cedar.sinful import Address
from ..._condor.config import ConfigError
from ..._node.commands import attempt
from ..._pool_watch.gate import why_bypassed
from ..._pool_watch.places import GATE_AD, KEPT_OPEN
from ..._probe.services import Need, failure_of, servers_of
from ..._text import printable
from .checks import Check, Trouble
from .refusals import LEASE, Latch, Refusal, gate_ad, of_a_need
from .schedds import Schedds
from .starters import Starters

# By `one_in`, which grows with the pool: the seconds between two checks of a need.
_PAUSES, _IN_THE_LARGEST = {1: 5, 10: 10, 100: 20}, 30
_log = logging.getLogger(__name__)


class Startd(NamedTuple):
    """What the gate needs of its settings."""

    execute: str
    log: str
    starter: str
    why_bypassed: str


class Facts(NamedTuple):
    startd: Startd | None = None  # None while the gate is off
    probed: Mapping[Address, bool] = {}
    cut_off: Collection[str] = ()  # the hosts among those that no longer answer


class State(NamedTuple):
    unmet: Sequence[tuple[Need, Trouble]] = ()
    refusals: Sequence[Refusal] = ()


class Keeper:
    def __init__(self, needs: Sequence[Need], one_in: int) -> None:
        self._needs, pause = needs, _PAUSES.get(one_in, _IN_THE_LARGEST)
        self._checks = [
            Check(servers_of(each)[0], partial(failure_of, each), pause, is_routine=True)
            for each in needs
        ]
        self._schedds, self._starters, self._latch = Schedds(), Starters(), Latch()
        self._sandboxes = 0  # when one last came or went
        self._told: list[str] | None = None  # the tests that the startd has
        self._renewal = 0.0
        self._bypassed = True, 0.0  # and until when that is believed

    def look(self, facts: Facts) -> State:
        unmet = [(need, t) for need, each in zip(self._needs, self._checks) if (t := each.trouble)]
        if not (startd := facts.startd):
            return State(unmet)
        now, moment = time.time(), time.monotonic()
        self._starters.program, self._starters.execute = startd.starter, startd.execute
        self._starters.look(startd.log, now)
        self._schedds.probed = facts.probed
        self._schedds.look(facts.cut_off, moment)
        self._check_as_jobs_start_and_end(startd.execute)
        refusals = self._latch.take(self._reasons(now), moment)
        if refusals and (KEPT_OPEN.exists() or self._is_bypassed(startd, moment)):
            refusals = []
        return State(unmet, refusals if self.tell_the_startd(refusals) else [])

    def _is_bypassed(self, startd: Startd, moment: float) -> bool:
        """site.yml starts the watcher before it writes START, so that may be old news."""
        if startd.why_bypassed and moment >= self._bypassed[1]:
            with contextlib.suppress(ConfigError):
                self._bypassed = bool(why_bypassed()), moment + LEASE / 4
        return bool(startd.why_bypassed) and self._bypassed[0]

    def _check_as_jobs_start_and_end(self, execute: str) -> None:
        """So the gate has closed by the time that the first job has failed."""
        with contextlib.suppress(OSError):
            if (changed := os.stat(execute).st_mtime_ns) != self._sandboxes:
                self._sandboxes = changed
                self._schedds.prompt()
                for each in self._checks:
                    each.prompt()

    def _reasons(self, now: float) -> Iterator[Refusal]:
        for number, (need, check) in enumerate(zip(self._needs, self._checks)):
            if trouble := check.trouble:
                yield of_a_need(number, need, trouble.why, trouble.since)
        if cut_off := list(self._schedds.refusals()):
            self._starters.forget_deaths()  # A starter also fails for want of its shadow.
        yield from cut_off
        yield from self._starters.refusals(now)

    def tell_the_startd(self, refusals: Sequence[Refusal]) -> bool:
        """Return whether it has been told."""
        tests, moment = [each.test for each in refusals], time.monotonic()
        if tests == self._told and not (tests and moment >= self._renewal):
            return True
        try:
            # An earlier watcher may have left the gate closed.
            is_news = GATE_AD.exists() if self._told is None else tests != self._told
            replace_file(GATE_AD, gate_ad(refusals, self._needs, time.time()).encode())
        except OSError:
            return False
        self._told, self._renewal = tests, moment + LEASE / 4
        if is_news:
            threading.Thread(target=_have_ads_sent).start()
        return True


def _have_ads_sent() -> None:
    """The negotiator goes by the collector's copy, which would stay as it is for five minutes."""
    time.sleep(1)  # The startd has read the file by then.
    # The tool wants an attribute, and the startd passes over this one.
    done = attempt(
        "condor_update_machine_ad", "/dev/stdin", stdin='MyType = "Machine"\n', timeout=8
    )
    if done.returncode:
        said = printable(done.stderr or done.stdout)
        _log.warning(
            "The negotiator hears of the gate only with the startd's next update: %s", said
        )
