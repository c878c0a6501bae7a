"""The supervisor's loop: it keeps one worker accepting, and handles signals and upgrades."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import time
from collections import deque
from typing import NoReturn

from ..._cedar.frames import INSTANCE_ID_SIZE
from ..._condor.config import ConfigError
from ..shared.channel import Channel, Message
from ..shared.worker_settings import Identity
from ..status import process_exists, serving_status
from .advertised_address import Advert, build_advert
from .alive_report import AliveReporter
from .audit_log import audit
from .errors import CrashLoopError, WorkerError
from .listeners import bound_address, configure
from .log import Log
from .master_environment import Master, parse_session
from .privileges import as_root
from .program_file import CONTROL_SIGNALS, Program, become
from .published_files import Publisher
from .root_handoff import pass_as_root
from .settings import Settings, read_config, read_settings, require_supported
from .upgrade_state import VARIABLE, InheritedWorker, UpgradeState
from .workers import Worker, Workers

_TICK = 1.0
_RECHECK_INTERVAL = 5
_CRASH_LIMIT = 5
_CRASH_WINDOW = 60
_SHUTDOWN_GRACE = 1.0


class Supervisor:
    def __init__(
        self,
        program: Program,
        master: Master | None,
        listeners: list[socket.socket],
        settings: Settings,
        log: Log,
    ) -> None:
        self._program, self._master, self._listeners = program, master, listeners
        self._settings, self._log = settings, log
        self._log_follows_settings = log.settings == settings.log
        self._advert = self._build_advert(settings)
        self._publisher = Publisher(log)
        self._workers = Workers(self._handle_request, log.write)
        self._serving: object = None  # what the current worker was started with
        self._started, self._instance = time.time(), os.urandom(INSTANCE_ID_SIZE // 2).hex()
        self._deaths: deque[float] = deque(maxlen=_CRASH_LIMIT)
        self._parent = os.getppid()
        self._signals: set[int] = set()
        self._got_command, self._recheck_at = False, 0.0
        session = parse_session(os.environ.get("CONDOR_PRIVATE_INHERIT", ""))
        self._alive = None
        if master and session:
            own = bound_address(listeners[0]).from_this_host()
            self._alive = AliveReporter(master, session, own, log)

    def adopt(self, state: UpgradeState) -> None:
        """Take over from the program that was upgraded to this one."""
        self._started, self._instance = state.started, state.instance
        self._workers.past = state.past
        for inherited in state.workers:
            channel = Channel(socket.socket(fileno=inherited.channel))
            worker = Worker(inherited.pid, channel, accepting=inherited.current)
            worker.snapshot = inherited.snapshot
            self._workers.all.append(worker)
            if inherited.current:
                self._workers.current = worker

    def run(self) -> NoReturn:
        """Serve until told to stop. Any exception but SystemExit means that stock should serve."""
        wake_up = self._catch_signals()
        self._start()
        tick_at = 0.0
        while True:
            self._workers.listen(tick_at - time.monotonic(), wake_up)
            with contextlib.suppress(BlockingIOError):
                os.read(wake_up, 4096)
            self._handle_signals()
            if self._workers.needs_new:
                self._replace_dead_worker()
            elif time.monotonic() >= tick_at:
                tick_at = time.monotonic() + _TICK
                self._tick()

    def release_port(self) -> None:
        """Stop accepting. Workers go on serving the clients that they hold."""
        if self._alive:
            self._alive.stop()
        self._workers.stop_accepting()

    def _catch_signals(self) -> int:
        wake_up, notify = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(notify, warn_on_full_buffer=False)
        for number in CONTROL_SIGNALS:
            signal.signal(number, lambda caught, _frame: self._signals.add(caught))
        signal.pthread_sigmask(signal.SIG_SETMASK, [])  # The master starts us with all blocked.
        return wake_up

    def _start(self) -> None:
        try:
            self._apply(self._settings)
        except (WorkerError, OSError) as error:
            if self._workers.current is None:
                raise
            self._log.write(f"The old code keeps serving: {error}")
            self._program.version = "previous"
            return
        self._log.write(
            f"poolnet-shared-port {self._program.version} (pid {os.getpid()}) is serving"
            f" {self._advert.address}"
        )

    def _apply(self, settings: Settings) -> None:
        advert = self._build_advert(settings)
        wanted = (settings.routing, self._identity(advert))
        for listener in self._listeners:
            configure(listener, settings.backlog, settings.keepalive)
        if wanted != self._serving or self._workers.needs_new:
            self._workers.replace(self._listeners, *wanted)
        self._serving, self._settings, self._advert = wanted, settings, advert
        if self._log_follows_settings:
            self._log.settings = settings.log
        if self._alive:
            self._alive.report_soon()
        self._publish()

    def _build_advert(self, settings: Settings) -> Advert:
        return build_advert(settings.network, [bound_address(each) for each in self._listeners])

    def _identity(self, advert: Advert) -> Identity:
        addresses = {*advert.address.addresses, *advert.address.private_addresses}
        cookie = os.environb.get(b"CONDOR_PRIVATE_SHARED_PORT_COOKIE", b"")
        return Identity(cookie, self._instance.encode(), frozenset(addresses))

    def _handle_signals(self) -> None:
        if self._signals - {signal.SIGHUP}:
            self._shut_down("Asked to stop.", fast=signal.SIGQUIT in self._signals)
        if self._signals:
            self._signals.discard(signal.SIGHUP)
            self._reload()

    def _reload(self) -> None:
        self._workers.drop_copies()
        try:
            with as_root():
                config = read_config()
                require_supported(config)
                settings = read_settings(config)
            if self._program.has_changed():
                self._build_advert(settings)  # --check-config does not see our listeners.
                self._upgrade()
            self._apply(settings)
        except (ConfigError, WorkerError, OSError) as error:
            self._log.write(f"Keeping the old settings: {error}")
        else:
            self._log.write("Reread the settings.")

    def _upgrade(self) -> None:
        """Become the new program, or return if it cannot start."""
        complaint = self._program.check()
        if not complaint and not self._signals - {signal.SIGHUP}:
            if self._alive:
                self._alive.stop()
            state = self._upgrade_state()
            command = [self._program.path, *self._program.arguments]
            try:
                become(command, state.descriptors, {VARIABLE: state.encode()})
            except OSError as error:
                complaint = str(error)
        self._log.write(f"Keeping the old code, since the new cannot start: {complaint}")

    def _upgrade_state(self) -> UpgradeState:
        workers = [
            InheritedWorker(
                each.pid, each.channel.fileno(), each is self._workers.current, each.snapshot
            )
            for each in self._workers.all
        ]
        listeners = [listener.fileno() for listener in self._listeners]
        return UpgradeState(listeners, workers, self._workers.past, self._started, self._instance)

    def _replace_dead_worker(self) -> None:
        now = time.monotonic()
        self._deaths.append(now)
        if len(self._deaths) == _CRASH_LIMIT and now - self._deaths[0] < _CRASH_WINDOW:
            raise CrashLoopError(f"it crashed {_CRASH_LIMIT} times within {_CRASH_WINDOW} s")
        try:
            self._apply(self._settings)
        except (WorkerError, OSError) as error:
            self._log.write(f"Cannot resume handoffs: {error}")

    def _tick(self) -> None:
        if self._master and not (os.getppid() == self._parent and process_exists(self._master.pid)):
            self._shut_down("The master has gone.", fast=True)
        self._recheck_support()
        self._workers.tick()
        self._publish()
        if self._alive:
            self._alive.tick(self._settings.alive_timeout)

    def _recheck_support(self) -> None:
        """A master that has just read NEVER_USE_KILL_FOR_DC_SIGNALS sends a command, not SIGHUP.

        We cannot read that command, and anyone may send one, so we only reread that setting.
        """
        if self._got_command and time.monotonic() >= self._recheck_at:
            self._got_command, self._recheck_at = False, time.monotonic() + _RECHECK_INTERVAL
            self._workers.drop_copies()
            with contextlib.suppress(ConfigError), as_root():
                require_supported(read_config())

    def _publish(self) -> None:
        status = serving_status(
            self._program.version,
            str(self._advert.address),
            self._started,
            self._workers.snapshot(),
        )
        self._publisher.publish(self._settings, self._advert, status)

    def _handle_request(self, message: Message) -> None:
        audit_log = Log(self._settings.audit_log)
        if message["type"] == "log":
            self._log.write(*message["lines"])
        elif message["type"] == "called":
            self._got_command = True
        elif message["type"] == "audit":
            audit(audit_log, message)
        elif message["type"] == "pass":
            folder = self._settings.routing.socket_folder
            pass_as_root(folder, message, self._workers.past, audit_log)

    def _shut_down(self, reason: str, *, fast: bool) -> NoReturn:
        for listener in self._listeners:
            listener.close()
        self.release_port()
        self._workers.stop(0 if fast else _SHUTDOWN_GRACE)
        self._publisher.withdraw(self._settings)
        self._log.write(f"{reason} poolnet-shared-port (pid {os.getpid()}) EXITING WITH STATUS 0")
        raise SystemExit(0)
