"""The watcher: it looks every two seconds, and has a suspicion diagnosed."""

from __future__ import annotations

import contextlib
import logging
import math
import os
import random
import select
import signal
import socket
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..._cedar.sinful import Address
from ..._node.errors import NodeError
from ..._pool_watch.places import STORE
from ..findings import WARNING, Finding
from ..logs.stamps import Clock
from .diagnosis import Order, Outcome, Targets, diagnose_for_watcher
from .errands import Errand, reap
from .logs import Logs
from .paths import PATIENCE, Paths, probe_paths
from .publisher import Publisher
from .recorder import Recorder
from .sockets import LASTING, Sockets
from .state import is_outdated, state_of
from .suspicion import Suspicion
from .verdicts import STEADY, Round, Verdicts

_LOOK = 2
_BREAK = 20  # between two looks, as when the watcher or its host was suspended
_STEP, _SKEW = 2, 60
_LOGS_READ = 150  # Some faults show only in a minute of lines.
_FOR_A_DIAGNOSIS = 120
_GATHERING = 10  # One that takes longer is waiting for what is at fault.
# Nothing on a host shows that a date has come, that its keytab is stale or that the KDC is gone.
# In a large pool a worker waits longer: up to five hours in the largest.
_ROUTINE = 900
_SOCKETS_SHARE = {True: 0.002, False: 0.008}  # of a core, on a worker and on any other node
_log = logging.getLogger(__name__)


class Settings(NamedTuple):
    condor_config: str | None
    kinds: list[str]
    keep_days: int
    megabytes: int
    metrics_file: Path | None
    # In a large pool only one worker in so many turns to the collector about a fault, or a fault
    # that all of them see would become the collector's too.
    one_in: int
    expiry_warning_days: int


class _Diagnosis(NamedTuple):
    errand: Errand[Outcome]
    onset: float  # this and `began` are monotonic
    began: float
    signs: set[str]
    last_change: float  # of the host, up to when the evidence was taken


class Watcher:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._is_stopping = settings, False
        self._recorder = recorder = Recorder(STORE, settings.keep_days, settings.megabytes)
        self._publisher = Publisher(
            recorder, settings.condor_config, settings.metrics_file, self._is_its_turn
        )
        self._verdicts = Verdicts(recorder.episodes)
        self._paths = Paths(recorder.episodes, recorder.jobs.machine_at)
        self._logs, self._sockets = Logs(), Sockets()
        self._started = self._looked = self._sockets_due = time.monotonic()
        self._offset = time.time() - self._started  # from the monotonic clock to the wall's
        self._suspicion = Suspicion(self._started)
        self._targets, self._clock = Targets(), Clock(time.time())
        self._state = state_of(self._targets)
        self._signs: set[str] = set()
        self._diagnosis: _Diagnosis | None = None
        self._probing: Errand[dict[Address, str]] | None = None
        self._can_diagnose: bool | None = None
        self._sees_all = False
        self._routine_due = self._started + self._routine_pause()

    def run(self) -> None:
        systemd = os.environ.pop("NOTIFY_SOCKET", "")
        signal.signal(signal.SIGTERM, self._stop)
        _notify(systemd, b"READY=1")
        while not self._is_stopping:
            self._look()
            reap()
            _notify(systemd, b"WATCHDOG=1")
            errands = [self._diagnosis and self._diagnosis.errand, self._probing]
            select.select([each for each in errands if each], [], [], _LOOK)
        self._recorder.save(at_once=True)

    def _stop(self, _number: int, _frame: object) -> None:
        self._is_stopping = True

    def _look(self) -> None:
        moment, now = self._keep_time()
        targets, suspicion = self._targets, self._suspicion
        troubles, has_master_spoken = self._logs.look(targets, self._clock)
        suspicion.noticed(troubles, moment)
        state, self._state = self._state, state_of(targets)
        if has_master_spoken or state != self._state:
            suspicion.changed(moment)
        if moment >= self._sockets_due:
            self._look_at_sockets(moment, now)
        self._recorder.jobs.look(targets.shadow_log, self._clock, now)
        self._see_to_diagnosis(moment)
        with contextlib.suppress(OSError):  # Without room for a process, it is tried again.
            self._see_to_probes(now)
        self._recorder.save()
        if self._can_diagnose is not None:
            is_sure = self._can_diagnose and self._sees_all
            self._publisher.publish(now, self._targets, is_sure=is_sure)

    def _keep_time(self) -> tuple[float, float]:
        moment, now = time.monotonic(), time.time()
        passed, step = moment - self._looked, now - moment - self._offset
        self._looked, self._offset = moment, now - moment
        self._clock.move_to(now)
        if abs(step) > _STEP:
            self._recorder.episodes.shift(step)
            self._verdicts.shift(step)
        if abs(step) >= _SKEW:
            self._tell_of_step(step, now)
        if passed > _BREAK:
            self._suspicion.changed(moment)
        is_unbroken = passed <= _BREAK and abs(step) <= _STEP
        if (
            self._can_diagnose is not False
        ):  # While it cannot diagnose, it does not count as watching.
            self._recorder.note_watched(now, passed if is_unbroken else None)
        return moment, now

    def _tell_of_step(self, step: float, now: float) -> None:
        summary = (
            f"This host's clock jumped {'forward' if step > 0 else 'back'} by {abs(step):,.0f} s,"
            " or the host was suspended. Times on record from before it are by the old clock."
        )
        finding = Finding("clock_skewed", WARNING, summary, {"seconds": round(step)})
        self._recorder.episodes.begin(("clock", ""), finding, now)
        self._recorder.episodes.end(("clock", ""), now)

    def _look_at_sockets(self, moment: float, now: float) -> None:
        used = time.process_time()
        unanswered, signs = self._sockets.look(self._targets)
        share = _SOCKETS_SHARE[self._recorder.node["kinds"] == ["worker"]]
        self._sockets_due = moment + min(_BREAK, (time.process_time() - used) / share)
        self._paths.suspect(unanswered, now)
        self._suspicion.noticed(signs - self._signs, moment - LASTING)
        if self._signs - signs and self._verdicts.is_open:
            self._suspicion.changed(moment)
        self._signs = signs

    def _see_to_probes(self, now: float) -> None:
        if self._probing and self._probing.is_done():
            errand, self._probing = self._probing, None
            with contextlib.suppress(NodeError):
                self._paths.take(errand.result(), now)
        if not self._probing and (addresses := self._paths.due()):
            self._probing = Errand(partial(probe_paths, addresses), 5 * PATIENCE)

    def _see_to_diagnosis(self, moment: float) -> None:
        if self._diagnosis and moment < self._diagnosis.began + _GATHERING:
            self._diagnosis = self._diagnosis._replace(last_change=self._suspicion.last_change)
        if (running := self._diagnosis) and running.errand.is_done():
            self._diagnosis = None
            try:
                self._take(running.errand.result(), running, moment)
            except NodeError as error:
                if self._can_diagnose is not False:
                    _log.error("This host cannot be diagnosed: %s", error)
                self._can_diagnose = False
                self._suspicion.look_again(moment, at_once=False)
        if is_routine := moment >= self._routine_due:
            self._suspicion.look_again(moment, at_once=True)
        if not self._diagnosis and self._suspicion.is_due(moment):
            if is_routine:
                self._routine_due = moment + self._routine_pause()
            onset, signs = self._suspicion.begin_diagnosis(moment)
            cutoff = max(self._started, min(onset - STEADY, moment - _LOGS_READ)) + self._offset
            order = Order(
                self._settings.condor_config,
                self._settings.kinds,
                cutoff,
                may_call=is_routine or self._verdicts.needs_the_collector or self._is_its_turn(),
                is_first=not self._can_diagnose,
                rejecting=self._paths.rejecting,
                expiry_warning_days=self._settings.expiry_warning_days,
            )
            try:
                errand = Errand(partial(diagnose_for_watcher, order), _FOR_A_DIAGNOSIS)
                self._diagnosis = _Diagnosis(
                    errand, onset, moment, signs, self._suspicion.last_change
                )
            except OSError:
                self._suspicion.changed(onset)

    def _take(self, outcome: Outcome, diagnosis: _Diagnosis, moment: float) -> None:
        recorder, verdicts, suspicion = self._recorder, self._verdicts, self._suspicion
        if self._can_diagnose is False:
            recorder.note_watched(moment + self._offset, None)
        recorder.describe(outcome.node)
        recorder.note_ip_versions(outcome.ip_versions, diagnosis.onset + self._offset)
        self._aim_at(outcome.targets or self._targets._replace(daemons=()))
        while outcome.running and recorder.jobs.look(self._targets.shadow_log, self._clock, 0):
            pass
        recorder.jobs.add_running(outcome.running)
        self._can_diagnose, self._sees_all = True, outcome.sees_all
        round_ = Round(
            diagnosis.onset + self._offset,
            diagnosis.began + self._offset,
            diagnosis.last_change + self._offset,
            is_complete=outcome.is_complete,
        )
        self._paths.rejected_by(outcome.rejecting, moment + self._offset)
        is_new = verdicts.take([*outcome.findings, *verdicts.unlisted(outcome.roster)], round_)
        if not is_new and not outcome.rejecting:
            suspicion.found_nothing_new(diagnosis.signs, moment)
        if verdicts.is_in_doubt:
            suspicion.look_again(diagnosis.began + STEADY, at_once=True)
        elif verdicts.is_open or not outcome.sees_all:
            suspicion.look_again(moment, at_once=False)

    def _aim_at(self, targets: Targets) -> None:
        def collectors(its: Targets) -> set[int]:
            return {each.pid for each in its.daemons if each.name == "collector"}

        if collectors(targets) != collectors(self._targets):
            self._verdicts.forget_roster()
        if targets.log_folder != self._targets.log_folder:
            self._logs = Logs()
        if targets.time_format != self._targets.time_format:
            self._clock = Clock(time.time(), targets.time_format)
        self._targets, self._state = targets, state_of(targets)
        if is_outdated(targets):
            self._suspicion.changed(time.monotonic())

    def _routine_pause(self) -> float:
        """At random, so that nodes which started together do not call together."""
        return _ROUTINE * math.sqrt(self._settings.one_in) * random.uniform(0.5, 1)  # noqa: S311

    def _is_its_turn(self) -> bool:
        is_worker = self._settings.kinds == ["worker"]
        return not is_worker or random.randrange(self._settings.one_in) == 0  # noqa: S311


def _notify(address: str, message: bytes) -> None:
    if address:
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.sendto(message, address.replace("@", "\0", 1) if address[0] == "@" else address)
