"""Keeps the store up to date. While it cannot be written, what is new waits in memory."""

from __future__ import annotations

import logging
import time
from pathlib import Path

from ..._node.errors import NodeError
from ..findings import Finding
from ..history.past import HEARTBEAT, USUAL
from ..history.records import Attempt, Node, Span, no_node, read_episode, write_episode
from ..history.store import DamagedStoreError, Store
from ..history.times import Period
from .episodes import Episodes
from .jobs import Jobs

_MAX_ADDRESSES = 16
_MAX_EPISODES, _MAX_ATTEMPTS = 2000, 20_000  # in memory
_HOUR = 3600
_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, path: Path, keep_days: int, megabytes: int) -> None:
        self._path, self._keep, self._megabytes = path, keep_days * 86400, megabytes
        self._store: Store | None = None
        self._age, self._saved_at, self._expired_at = 0.0, 0.0, float("-inf")
        self._failure = ""
        self._spans: dict[int, Span] = {}
        self._earlier: list[Span] = []
        self.node = no_node()
        recent: list[Finding] = []
        running: list[Attempt] = []
        position = 0, 0
        try:
            store = self._opened()
            history = store.history(Period(time.time() - USUAL, time.time()))
            self.node, self._earlier = history["node"], history["watched"]
            recent, running = list(map(read_episode, history["episodes"])), store.running()
            position = tuple(store.fact("shadow_log") or position)  # type: ignore[assignment]
        except NodeError as error:
            self._failed(error)
        self.episodes = Episodes(recent)
        self.jobs = Jobs(self.episodes, running, position)

    @property
    def is_recording(self) -> bool:
        return not self._failure

    @property
    def watched(self) -> list[Span]:
        return [*self._earlier, *self._spans.values()]

    def describe(self, node: Node) -> None:
        """An address that it had during a fault may be gone afterwards."""
        addresses = list(dict.fromkeys([*node["addresses"], *self.node["addresses"]]))
        self.node = Node(
            machine=node["machine"] or self.node["machine"],
            kinds=node["kinds"] or self.node["kinds"],
            addresses=addresses[:_MAX_ADDRESSES],
            calls_from=node["calls_from"] or self.node["calls_from"],
            one_ip_version=self.node["one_ip_version"],
            timers=node["timers"] or self.node["timers"],
            interval=node["interval"],
        )

    def note_ip_versions(self, versions: set[int], since: float) -> None:
        spans = self.node["one_ip_version"]
        current = {spans[-1][0]} if spans and spans[-1][2] is None else {4, 6}
        if versions and versions != current:
            spans[:] = [(version, start, end or since) for version, start, end in spans[-4:]]
            spans += [(min(versions), since, None)] * (len(versions) == 1)

    def note_watched(self, now: float, seconds: float | None) -> None:
        """For that long since the last call, or with None after a break."""
        if seconds is None or not self._spans:
            self._spans[time.time_ns()] = now, now
            return
        key = next(reversed(self._spans))
        self._spans[key] = self._spans[key][0], now
        self._age += seconds

    def save(self, *, at_once: bool = False) -> None:
        episodes, jobs, moment = self.episodes, self.jobs, time.monotonic()
        is_urgent = at_once or (bool(episodes.unsaved) and not self._failure)
        if not is_urgent and moment - self._saved_at < HEARTBEAT / (6 if jobs.unsaved else 1):
            return
        self._saved_at = moment
        written = {key: write_episode(each) for key, each in episodes.unsaved.items()}
        facts = {"node": self.node, "shadow_log": jobs.log.position}
        try:
            store = self._opened()
            store.save(self._age, facts, self._spans, written, jobs.unsaved.values())
            episodes.unsaved.clear()
            jobs.unsaved.clear()
            while len(self._spans) > 1:
                self._earlier = [*self._earlier[-20:], self._spans.pop(next(iter(self._spans)))]
            if moment - self._expired_at > _HOUR:
                store.expire(self._age - self._keep)
                self._expired_at = moment
            store.shrink_to(self._megabytes)
        except NodeError as error:
            self._failed(error)
            self._make_room()
        else:
            if self._failure:
                _log.warning("The record is being written again.")
            self._failure = ""

    def _opened(self) -> Store:
        if self._store is None:
            store = Store(self._path, is_writer=True)
            store.end_open_episodes()
            self._age += store.fact("age") or 0
            self._store = store
        return self._store

    def _failed(self, error: NodeError) -> None:
        if str(error) != self._failure:
            _log.error("The record cannot be written, so what is new waits in memory: %s", error)
        self._failure = str(error)
        if isinstance(error, DamagedStoreError):
            self._store = None
            self._path.replace(self._path.with_suffix(".damaged"))
            self._path.with_name(f"{self._path.name}-journal").unlink(missing_ok=True)
            self._forget_watching()

    def _make_room(self) -> None:
        if len(self.episodes.unsaved) > _MAX_EPISODES:
            self.episodes.unsaved.clear()
            self._forget_watching()
        if len(self.jobs.unsaved) > _MAX_ATTEMPTS:
            troubled = [pair for pair in self.jobs.unsaved.items() if pair[1].cut_off]
            self.jobs.unsaved = dict(troubled[: _MAX_ATTEMPTS // 2])

    def _forget_watching(self) -> None:
        """With its episodes lost, the time so far must not look calm."""
        self._spans.clear()
        self.note_watched(time.time(), None)
