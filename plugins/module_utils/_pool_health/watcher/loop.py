"""The watcher: every two seconds each way of looking reports to the episodes."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import time
from dataclasses import replace

from ..._pool_watch.places import STORE
from ..._probe.services import servers_of
from ..accepted import Accepted
from ..catalogue import PATHS
from ..evidence import Evidence
from ..findings import WARNING, Finding
from ..gate.keeper import Facts, Startd
from ..host.disks import full_folders
from ..logs.stamps import Clock
from ..rules.daemons import daemon_stopped
from ..rules.limits import disk_full
from .diagnoser import Diagnoser
from .diagnosis import Outcome
from .errands import reap
from .gatekeeper import Gatekeeper
from .logs import Logs
from .names import Names
from .network import Network
from .planned import Planned
from .publisher import Publisher
from .recorder import Recorder
from .settings import Settings
from .sockets import LASTING
from .state import is_outdated, is_stopped, resolver_state, state_of
from .targets import Targets

_LOOK = 2
_BREAK = 20  # between two looks, as when the watcher or its host was suspended
_STEP, _SKEW = 2, 60


class Watcher:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._is_stopping = settings, False
        self._recorder = Recorder(STORE, settings.keep_days, settings.megabytes)
        self._recorder.node["needs"] = [s for e in settings.lists.needs for s in servers_of(e)]
        self._episodes = self._recorder.episodes
        self._publisher = Publisher(self._recorder, settings)
        self._diagnoser = Diagnoser(settings, self._episodes)
        self._network, self._names = Network(settings, self._episodes), Names()
        self._logs, self._planned = Logs(), Planned()
        self._looked = time.monotonic()
        self._offset = time.time() - self._looked  # from the monotonic clock to the wall's
        self._targets, self._clock = Targets(), Clock(time.time())
        self._state, self._resolver = state_of(self._targets), resolver_state()
        self._sees_all = False
        self._gatekeeper = Gatekeeper(settings)
        self._startd: Startd | None = None
        self._accepted = Accepted(settings.lists.accept)

    def run(self) -> None:
        systemd = os.environ.pop("NOTIFY_SOCKET", "")
        signal.signal(signal.SIGTERM, self._stop)
        _notify(systemd, b"READY=1")
        while not self._is_stopping:
            self._look()
            reap()
            _notify(systemd, b"WATCHDOG=1")
            running = self._diagnoser.running
            pause = max(0, self._looked + _LOOK - time.monotonic())
            select.select([running.errand] if running else [], [], [], pause)
        self._recorder.close()

    def _stop(self, _number: int, _frame: object) -> None:
        self._is_stopping = True

    def _look(self) -> None:
        moment, now = self._keep_time()
        recorder, diagnoser = self._recorder, self._diagnoser
        self._look_at_the_network(moment, now)
        self._look_at_the_host(moment, now)
        lasting = self._episodes.lasting.values()
        troubled = {peer for each in lasting if each.id in PATHS for peer in each.peers}
        if outcome := diagnoser.look(moment):
            self._take(outcome, now)
        self._episodes.update("jobs", recorder.jobs.look(self._targets.journal, now, troubled), now)
        probes = self._network.probes
        facts = Facts(
            self._startd, probes.probed if self._settings.may_probe else {}, probes.cut_off
        )
        self._episodes.update("needs", self._gatekeeper.look(facts, moment), now)
        self._episodes.mark_accepted(self._accepted, self._settings.lists.name, now)
        recorder.node["probes"] = probes.servers_that_answered
        recorder.save()
        if diagnoser.can_diagnose is not None:
            has_schedd = any(each.name == "schedd" for each in self._targets.daemons)
            sees_jobs = recorder.jobs.follows_the_journal or not has_schedd
            is_sure = diagnoser.can_diagnose and self._sees_all and sees_jobs
            refusals = self._gatekeeper.state.refusals
            self._publisher.publish(now, self._targets, refusals, is_sure=is_sure)

    def _look_at_the_network(self, moment: float, now: float) -> None:
        signs, changes = self._network.signs, self._episodes.changes
        self._network.look(self._targets, self._recorder.jobs.workers(), now)
        self._diagnoser.suspicion.noticed(self._network.signs - signs, moment - LASTING)
        has_changed = signs - self._network.signs or changes != self._episodes.changes
        if has_changed and self._diagnoser.has_open_findings:
            self._diagnoser.suspicion.changed(moment)

    def _look_at_the_host(self, moment: float, now: float) -> None:
        targets, suspicion = self._targets, self._diagnoser.suspicion
        logged = self._logs.look(targets, self._clock)
        suspicion.noticed(logged.troubles, moment)
        state, self._state = self._state, state_of(targets)
        if logged.of_the_master is not None or state != self._state:
            suspicion.changed(moment)
        self._episodes.update("planned", self._planned.look(logged.of_the_master or (), now), now)
        resolver, self._resolver = self._resolver, resolver_state()
        if resolver != self._resolver or logged.troubles:
            self._names.suspect(now, is_urgent=resolver != self._resolver)
        names = [each.host for each in targets.collectors]
        in_vain = self._network.probes.called_in_vain(now)
        self._episodes.update("names", self._names.look(names, in_vain, now), now)
        # These cost so little that no fault of theirs has to wait for a diagnosis.
        daemons = [each._replace(is_stopped=is_stopped(each.pid)) for each in targets.daemons]
        evidence = Evidence(now, daemons=daemons, full_folders=full_folders(targets.folders))
        found = [*disk_full(evidence), *daemon_stopped(evidence)]
        seen = [(each.subject, replace(each, first=now, stops=each.stopping())) for each in found]
        self._episodes.update("host", seen, now)

    def _keep_time(self) -> tuple[float, float]:
        moment, now = time.monotonic(), time.time()
        passed, step = moment - self._looked, now - moment - self._offset
        self._looked, self._offset = moment, now - moment
        self._clock.move_to(now)
        if abs(step) > _STEP:
            self._episodes.shift(step)
            self._network, self._names = Network(self._settings, self._episodes), Names()
            self._planned = Planned()
        if abs(step) >= _SKEW:
            self._episodes.update("clock", [("", _clock_step(step, now))], now)
        if passed > _BREAK:
            self._diagnoser.suspicion.changed(moment)
        # While it cannot diagnose, it does not count as watching.
        is_watching = self._diagnoser.can_diagnose is not False
        is_unbroken = passed <= _BREAK and abs(step) <= _STEP
        self._recorder.note_watched(now, passed if is_unbroken else None, is_watching=is_watching)
        return moment, now

    def _take(self, outcome: Outcome, now: float) -> None:
        self._recorder.describe(outcome.node, outcome.ip_versions, now)
        self._sees_all, self._startd = outcome.sees_all, outcome.startd or self._startd
        if outcome.has_failed_to_start:
            self._planned.end_the_stop()
        targets = outcome.targets or self._targets._replace(daemons=())
        if targets.folders != self._targets.folders:
            self._logs = Logs()
        if targets.time_format != self._targets.time_format:
            self._clock = Clock(now, targets.time_format)
        self._targets, self._state = targets, state_of(targets)
        if is_outdated(targets):
            self._diagnoser.suspicion.changed(time.monotonic())


def _clock_step(step: float, now: float) -> Finding:
    summary = (
        f"This host's clock jumped {'forward' if step > 0 else 'back'} by {abs(step):,.0f} s, or"
        " the host was suspended. Times on record from before it are by the old clock."
    )
    return Finding("clock_skewed", WARNING, summary, {"seconds": round(step)}, first=now, last=now)


def _notify(address: str, message: bytes) -> None:
    if address:
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.sendto(message, address.replace("@", "\0", 1) if address[0] == "@" else address)
