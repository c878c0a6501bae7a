"""Gives this node's summary to HTCondor's collector, and its metrics to a textfile."""

from __future__ import annotations

import contextlib
import json
import logging
import math
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..._atomic import replace_file
from ..._condor.environment import follow_master
from ..._node.commands import run
from ..._node.errors import NodeError
from ..._pool_watch.places import AD
from ..history.ads import AD_TYPE, BEAT, write_ad
from ..render.metrics import render_watch_metrics
from .errands import Errand
from .recorder import Recorder

_PAUSE = 10  # between two updates that a change calls for
_INTERVAL = 300
_LONGEST_WAIT = 6 * 3600  # The collector logs each refusal.
_log = logging.getLogger(__name__)


class Publisher:
    """A startd adds the summary to its own ads. A host without one sends an ad of its own."""

    def __init__(
        self,
        recorder: Recorder,
        condor_config: str | None,
        metrics_file: Path | None,
        is_its_turn: Callable[[], bool],
    ) -> None:
        self._recorder, self._condor_config = recorder, condor_config
        self._metrics_file, self._is_its_turn = metrics_file, is_its_turn
        self._written_at, self._next_ad = -math.inf, 0.0
        self._wait = 0  # after a failure
        self._told: object = None
        self._failures: dict[str, str] = {}
        self._errand: Errand[None] | None = None

    def publish(self, now: float, *, is_sure: bool, daemons: dict[str, int]) -> None:
        recorder, moment = self._recorder, time.monotonic()
        self._finish(moment)
        news = recorder.episodes.changes, is_sure, daemons
        is_news = news != self._told
        if moment - self._written_at < (_PAUSE if is_news else BEAT) or not recorder.watched:
            return
        self._written_at, self._told = moment, news
        episodes = recorder.episodes.recent(now)
        ad = write_ad(recorder.node, episodes, recorder.watched, now, is_sure=is_sure)
        is_urgent = is_news and self._is_its_turn()
        self._write(AD, ad + ("- update:true\n" if is_urgent else "-\n"))
        if self._metrics_file:
            facts = {"record": recorder.is_recording, "diagnose": is_sure}
            host, totals = recorder.node["machine"] or os.uname().nodename, recorder.jobs.totals
            self._write(
                self._metrics_file, render_watch_metrics(host, episodes, totals, facts, now)
            )
        is_due = moment >= self._next_ad or (is_news and self._wait < _LONGEST_WAIT)
        is_server = "master" in daemons and recorder.node["kinds"] not in ([], ["worker"])
        if is_server and "startd" not in daemons and is_due and not self._errand:
            self._next_ad = moment + _INTERVAL - BEAT
            with contextlib.suppress(OSError):
                work = partial(_advertise, recorder.node["machine"], ad, self._condor_config)
                self._errand = Errand(work, 3 * _PAUSE)

    def _finish(self, moment: float) -> None:
        if not (self._errand and self._errand.is_done()):
            return
        errand, self._errand = self._errand, None
        try:
            errand.result()
            self._failures.pop("ad", None)
            self._wait = 0
        except NodeError as error:
            self._fail("ad", f"The collector did not get this host's summary: {error}")
            self._wait = min(_LONGEST_WAIT, 2 * self._wait or BEAT)
            self._next_ad = moment + self._wait

    def _write(self, path: Path, text: str) -> None:
        try:
            replace_file(path, text.encode())
        except OSError as error:
            self._fail(str(path), f"{path} cannot be written: {error.strerror}.")

    def _fail(self, what: str, message: str) -> None:
        if what not in self._failures:
            _log.error("%s", message)
        self._failures[what] = message


def _advertise(machine: str, ad: str, condor_config: str | None) -> None:
    follow_master(condor_config)
    own = {"MyType": AD_TYPE, "Name": machine, "Machine": machine, "ClassAdLifetime": 900}
    ad += "".join(f"{name} = {json.dumps(value)}\n" for name, value in own.items())
    run("condor_advertise", "-debug", "UPDATE_AD_GENERIC", stdin=ad, timeout=2 * _PAUSE)
