"""Keeps the store up to date. While it cannot be written, what is new waits in memory."""

from __future__ import annotations

import contextlib
import logging
import time
from pathlib import Path

from ..._node.errors import NodeError
from ..history.past import HEARTBEAT, USUAL
from ..history.records import FINISHED, Node, Span, no_node, read_episode, read_node, write_episode
from ..history.store import DamagedStoreError, Store
from ..history.times import Period
from .episodes import Episodes
from .jobs import Jobs
from .planned import is_shutting_down, reboot, this_boot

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
        self._boot: list[object] | None = [this_boot(), False]  # and whether it was shut down
        self._is_watching, self._saved_changes = True, 0
        now = time.time()
        self.episodes, self.jobs = Episodes(), Jobs([], 0, now)
        try:
            self._take_over(self._opened(), now)
        except NodeError as error:
            self._failed(error)

    def _take_over(self, store: Store, now: float) -> None:
        history, last_watched = store.history(Period(now - USUAL, now)), store.last_watched()
        self.node, self._earlier = history["node"], history["watched"]
        if not last_watched and not self._path.with_suffix(".damaged").exists():
            self.node["since"] = int(now)
        self.episodes = Episodes(map(read_episode, history["episodes"]))
        self.jobs = Jobs(store.running(), last_watched, now)
        boot = store.fact("boot")
        if isinstance(boot, list) and boot[:1] != [this_boot()] and 0 < last_watched < now:
            found = reboot(last_watched, now, was_orderly=boot[1:] == [True])
            self.episodes.update("boot", [("", found)], now)

    def close(self) -> None:
        """A watcher that is stopped by itself cannot tell afterwards when its host went down."""
        self._boot = [this_boot(), True] if is_shutting_down() else None
        self.save(at_once=True)

    @property
    def is_recording(self) -> bool:
        return not self._failure

    @property
    def watched(self) -> list[Span]:
        return [*self._earlier, *self._spans.values()]

    def describe(self, node: Node, ip_versions: set[int], now: float) -> None:
        """What could not be told this time stays, as does an address that it had during a fault."""
        addresses = list(dict.fromkeys([*node["addresses"], *self.node["addresses"]]))
        told = {name: value for name, value in node.items() if value or name == "is_behind_ccb"}
        self.node = read_node({**self.node, **told, "addresses": addresses[:_MAX_ADDRESSES]})
        spans = self.node["one_ip_version"]
        current = {spans[-1][0]} if spans and spans[-1][2] is None else {4, 6}
        if ip_versions and ip_versions != current:
            spans[:] = [(version, start, end or now) for version, start, end in spans[-4:]]
            spans += [(min(ip_versions), now, None)] if len(ip_versions) == 1 else []

    def note_watched(self, now: float, seconds: float | None, *, is_watching: bool = True) -> None:
        """For that long since the last call, or with None after a break."""
        was_watching, self._is_watching = self._is_watching, is_watching
        if is_watching and was_watching and seconds is not None and self._spans:
            key = next(reversed(self._spans))
            self._spans[key], self._age = (self._spans[key][0], now), self._age + seconds
        elif is_watching:
            self._spans[time.time_ns()] = now, now

    def save(self, *, at_once: bool = False) -> None:
        episodes, jobs, moment = self.episodes, self.jobs, time.monotonic()
        is_urgent = at_once or (episodes.changes != self._saved_changes and not self._failure)
        if not is_urgent and moment - self._saved_at < HEARTBEAT / (6 if jobs.unsaved else 1):
            return
        self._saved_at, self._saved_changes = moment, episodes.changes
        written = {key: write_episode(each) for key, each in episodes.unsaved.items()}
        facts = {"node": self.node, "boot": self._boot}
        try:
            store = self._opened()
            store.require_room(self._megabytes)
            store.save(self._age, facts, self._spans, written, jobs.unsaved.values())
            episodes.unsaved.clear()
            jobs.unsaved.clear()
            store.add_usage(self._age, jobs.core_seconds)
            jobs.core_seconds.clear()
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
            with contextlib.suppress(OSError):  # Then it is tried again at the next save.
                self._path.replace(self._path.with_suffix(".damaged"))
                for suffix in ("journal", "wal", "shm"):
                    self._path.with_name(f"{self._path.name}-{suffix}").unlink(missing_ok=True)
            self._forget_watching()

    def _make_room(self) -> None:
        if len(self.episodes.unsaved) > _MAX_EPISODES:
            self.episodes.unsaved.clear()
            self._forget_watching()
        if len(self.jobs.core_seconds) > _MAX_ATTEMPTS:
            self.jobs.core_seconds.clear()
        if len(self.jobs.unsaved) > _MAX_ATTEMPTS:
            troubled = [pair for pair in self.jobs.unsaved.items() if pair[1].outcome != FINISHED]
            self.jobs.unsaved = dict(troubled[-_MAX_ATTEMPTS // 2 :])

    def _forget_watching(self) -> None:
        """With its episodes lost, the time so far must not look calm."""
        self._spans.clear()
        self.note_watched(time.time(), None)
