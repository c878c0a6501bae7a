"""Gives this node's summary to HTCondor's collectors, and its metrics to a textfile."""

from __future__ import annotations

import logging
import math
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..._atomic import replace_file
from ..._pool_watch.places import AD
from ..catalogue import MEASURED, kind_of
from ..findings import Finding
from ..gate.refusals import Refusal
from ..history.ads import BEAT, write_ad
from ..render.metrics import render_watch_metrics, render_watch_states
from .deliveries import Deliveries
from .recorder import Recorder
from .settings import Settings
from .targets import Targets

_PAUSE = 10  # between two updates that a change calls for
_log = logging.getLogger(__name__)


class Publisher:
    """A startd adds the summary to its own ads. A server without one sends an ad of its own."""

    def __init__(self, recorder: Recorder, settings: Settings) -> None:
        self._recorder, self._settings = recorder, settings
        self._deliveries = Deliveries(settings.condor_config)
        self._written_at = -math.inf
        self._told: object = None
        self._refusals: Sequence[Refusal] = ()
        self._unwritable: set[Path] = set()

    def publish(
        self, now: float, targets: Targets, refusals: Sequence[Refusal], *, is_sure: bool
    ) -> None:
        recorder, moment, self._refusals = self._recorder, time.monotonic(), refusals
        daemons = {each.name: each.pid for each in targets.daemons}
        drain = targets.drain.state_at(now)
        news = recorder.episodes.changes, is_sure, daemons, drain
        is_news = news != self._told
        if moment - self._written_at >= (_PAUSE if is_news else BEAT) and recorder.watched:
            self._written_at, self._told = moment, news
            self._write_summary(now, targets, is_sure=is_sure, is_news=is_news)
        # A server also says that its HTCondor has stopped, to any collector that is left.
        is_server = recorder.node["kinds"] not in ([], ["worker"])
        sends = is_server and recorder.node["machine"] and "startd" not in daemons
        self._deliveries.see_to(targets.collectors if sends else (), moment)

    def _write_summary(self, now: float, targets: Targets, *, is_sure: bool, is_news: bool) -> None:
        recorder, drain = self._recorder, targets.drain.state_at(now)
        episodes = [each for each in recorder.episodes.recent(now) if each.id != "peer_unreachable"]
        public = (
            episodes if targets.are_logs_public() else list(map(_without_words_of_logs, episodes))
        )
        ad = write_ad(recorder.node, public, recorder.watched, now, is_sure=is_sure, drain=drain)
        is_urgent = is_news and self._settings.is_its_turn()
        self._write(AD, ad + ("- update:true\n" if is_urgent else "-\n"))
        self._deliveries.offer(recorder.node["machine"], ad, is_news=is_news)
        if self._settings.metrics_file:
            facts = {"record": recorder.is_recording, "diagnose": is_sure}
            host, totals = recorder.node["machine"] or os.uname().nodename, recorder.jobs.totals
            text = render_watch_metrics(host, episodes, totals, facts, now)
            closed = [(each.jobs, each.why, each.since) for each in self._refusals]
            text += render_watch_states(host, targets.credentials, closed)
            self._write(self._settings.metrics_file, text)

    def _write(self, path: Path, text: str) -> None:
        try:
            replace_file(path, text.encode())
        except OSError as error:
            if path not in self._unwritable:
                _log.error("%s cannot be written: %s.", path, error.strerror)
            self._unwritable.add(path)


def _without_words_of_logs(episode: Finding) -> Finding:
    """Anyone can read a summary. What the watcher has measured has only its own words."""
    if episode.id in {*MEASURED, "worker_closed"}:
        return episode
    summary = f"This host had {episode.id}. Its logs are private, so only root there sees more."
    fix = kind_of(episode.id).fix or "Run poolnet-health history on that host, as root."
    return replace(episode, summary=summary, fix=fix)
