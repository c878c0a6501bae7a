"""Runs the keeper of the needs and the gate in a child process, and hears what it finds."""

from __future__ import annotations

import contextlib
import logging
import os
import pickle
import select
import signal
import socket
import threading
import time
from collections.abc import Iterator
from typing import Any

from ..._condor.config import ConfigError
from ..._condor.environment import follow_master
from ..findings import INFO, WARNING, Calls, Finding
from ..gate.keeper import Facts, Keeper, State
from .episodes import Sighting
from .settings import Settings

_LOOK_WITH_A_GATE = 0.1
_SILENCE = 30  # after which either process takes the other to hang
_LARGEST = 1 << 17
_log = logging.getLogger(__name__)


class Gatekeeper:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.state = settings, State()
        self._link: socket.socket | None = None
        self._pid, self._heard = 0, -float(_SILENCE)
        self._settled = time.monotonic() + _SILENCE  # By then site.yml has written START.

    def look(self, facts: Facts, moment: float) -> Iterator[Sighting]:
        if not (self._settings.lists.needs or self._settings.has_gate):
            return
        if self._link:
            with contextlib.suppress(OSError, EOFError):  # A child that has ended is replaced.
                if state := _latest(self._link):
                    self.state, self._heard = state, moment
                self._link.send(pickle.dumps(facts))
        if moment - self._heard >= _SILENCE:
            self.state, self._heard = State(), moment
            with contextlib.suppress(OSError):  # Without room for a process, it is tried again.
                self._replace_the_child()
        yield from self._sightings()
        if facts.startd and (why := facts.startd.why_bypassed) and moment > self._settled:
            summary = f"The gate cannot close here, as {why}"
            yield "", Finding("gate_bypassed", WARNING, summary, {}, first=time.time())

    def _replace_the_child(self) -> None:
        # Only a child that still holds its end of the link is known to be ours.
        if self._link and not select.select([self._link], [], [], 0)[0]:
            os.kill(self._pid, signal.SIGKILL)
        self._link, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
        with theirs:
            self._pid = os.fork()
            if not self._pid:
                self._link.close()
                _serve(theirs, self._settings)

    def _sightings(self) -> Iterator[Sighting]:
        for need, trouble in self.state.unmet:
            summary = f"Jobs need {need['service']}, which {trouble.why}."
            facts = {name: value for name, value in need.items() if value}
            calls = Calls("failed", "", [trouble.server])
            found = Finding("need_unmet", WARNING, summary, facts, calls=calls, first=trouble.since)
            found.lines = [summary]
            yield need["service"], found
        for each in self.state.refusals:
            summary = f"This worker is closed to {each.jobs}, as {each.why}."
            yield each.test, Finding("worker_closed", INFO, summary, {}, first=each.since)


def _latest(link: socket.socket) -> Any:  # noqa: ANN401
    """None if nothing has come. Raises EOFError once the other process has ended."""
    latest = None
    with contextlib.suppress(BlockingIOError):
        while True:
            latest = pickle.loads(link.recv(_LARGEST))  # noqa: S301 - from our own process
    return latest


def _serve(link: socket.socket, settings: Settings) -> None:
    try:
        signal.signal(signal.SIGTERM, lambda *_: link.shutdown(socket.SHUT_RD))
        with contextlib.suppress(ConfigError):
            follow_master(settings.condor_config)
        keeper = Keeper(settings.lists.needs, settings.one_in)
        with contextlib.suppress(OSError, EOFError):
            _keep(keeper, link, _LOOK_WITH_A_GATE if settings.has_gate else _SILENCE)
        if settings.has_gate:
            keeper.tell_the_startd([])
        for each in threading.enumerate():
            if not each.daemon and each is not threading.current_thread():
                each.join()
    except Exception:  # noqa: BLE001 - The watcher starts another.
        _log.exception("The check of the needs and the gate has failed, and will start again.")
    finally:
        os._exit(0)


def _keep(keeper: Keeper, link: socket.socket, pause: float) -> None:
    """Until the watcher ends or hangs, since only the watcher can tell anyone of a closed gate."""
    facts, heard = Facts(), time.monotonic()
    while time.monotonic() - heard < _SILENCE:
        if is_asked := select.select([link], [], [], pause)[0]:
            facts, heard = _latest(link) or facts, time.monotonic()
        state = keeper.look(facts)
        if is_asked:
            link.send(pickle.dumps(state))
