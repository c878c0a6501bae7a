"""Sends a server's summary to each collector by itself, so that none keeps it from another."""

from __future__ import annotations

import contextlib
import json
import logging
from collections.abc import Iterable
from functools import partial

from ..._condor.config import ConfigError
from ..._condor.environment import follow_master
from ..._condor.layout import NamedCollector
from ..._node.commands import run
from ..._node.errors import NodeError
from ..history.ads import AD_TYPE, BEAT
from ..pool.collectors import CollectorDownError, as_pool, ask
from .errands import Errand

_INTERVAL = 240
_AFTER_AN_OUTAGE = 20  # A collector that is down is only probed, which costs it nothing.
_LONGEST_WAIT = 6 * 3600  # The collector logs each refusal.
_TOOL_TIMEOUT, _ERRAND_TIMEOUT = 20, 45
_MAX_COLLECTORS = 8
_log = logging.getLogger(__name__)


class Deliveries:
    def __init__(self, condor_config: str | None) -> None:
        self._condor_config = condor_config
        self._by_collector: dict[NamedCollector, _Delivery] = {}
        self._ad = ""

    def offer(self, machine: str, summary: str, *, is_news: bool) -> None:
        own = {"MyType": AD_TYPE, "Name": machine, "Machine": machine, "ClassAdLifetime": 900}
        self._ad = summary + "".join(f"{k} = {json.dumps(value)}\n" for k, value in own.items())
        for each in self._by_collector.values() if is_news else ():
            each.hurry()

    def see_to(self, collectors: Iterable[NamedCollector], moment: float) -> None:
        wanted = list(collectors)[:_MAX_COLLECTORS]
        for collector in wanted:
            self._by_collector.setdefault(collector, _Delivery(collector))
        for collector, delivery in list(self._by_collector.items()):
            if not delivery.finish(moment):
                continue
            if collector not in wanted:
                del self._by_collector[collector]
            elif self._ad and moment >= delivery.due:
                delivery.begin(self._ad, self._condor_config, moment)


class _Delivery:
    def __init__(self, collector: NamedCollector) -> None:
        self._collector = collector
        self.due = 0.0
        self._wait = 0  # after a refusal
        self._has_failed = False
        self._errand: Errand[str] | None = None

    def hurry(self) -> None:
        if self._wait < _LONGEST_WAIT:
            self.due = 0

    def begin(self, ad: str, condor_config: str | None, moment: float) -> None:
        self.due = moment + _INTERVAL
        with contextlib.suppress(OSError):
            work = partial(_advertise, self._collector, ad, condor_config)
            self._errand = Errand(work, _ERRAND_TIMEOUT)

    def finish(self, moment: float) -> bool:
        """Return whether no update is under way any more."""
        if self._errand and self._errand.is_done():
            errand, self._errand = self._errand, None
            try:
                failure, self._wait = errand.result(), 0
            except NodeError as error:
                failure, self._wait = str(error), min(_LONGEST_WAIT, 2 * self._wait or BEAT)
            if failure:
                self.due = moment + (self._wait or _AFTER_AN_OUTAGE)
            if failure and not self._has_failed:
                pool = as_pool(self._collector)
                _log.error("The collector %s did not get this host's summary: %s", pool, failure)
            self._has_failed = bool(failure)
        return self._errand is None


def _advertise(collector: NamedCollector, ad: str, condor_config: str | None) -> str:
    """Return why the collector is down, if it is. Raises NodeError if it refuses the ad."""

    def send(pool: str) -> None:
        command = ("condor_advertise", "-debug", "-pool", pool, "UPDATE_AD_GENERIC")
        run(*command, stdin=ad, timeout=_TOOL_TIMEOUT)

    try:
        follow_master(condor_config)
        ask(collector, send)
    except (CollectorDownError, ConfigError) as error:
        return str(error)
    return ""
