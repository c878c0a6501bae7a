"""Starts the supervisor. If it cannot start or go on, this process becomes the stock daemon."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
from typing import TYPE_CHECKING, NamedTuple

from ..._condor.config import Config, ConfigError
from ..status import stock_status
from .advertised_address import build_advert
from .errors import CrashLoopError, UnsupportedError
from .fork import name_process
from .listeners import any_port, bound_address, configure, open_listeners
from .log import TERMINAL, Log, LogSettings, describe_exception, read_log_settings
from .master_environment import parse_inherit
from .privileges import act_as, act_as_condor, as_root
from .program_file import CONTROL_SIGNALS, Program, become, find_stock
from .published_files import Publisher
from .settings import Settings, read_config, read_settings, require_no_ccb, require_real_signals
from .upgrade_state import take_upgrade_state

if TYPE_CHECKING:
    from .main_loop import Supervisor


class Options(NamedTuple):
    port: int
    log_to_terminal: bool
    unknown: list[str]


class Daemon:
    def __init__(self, program: Program, options: Options) -> None:
        self._program, self._options = program, options
        self._inherited = os.environ.get("CONDOR_INHERIT")
        # Until the settings are read. The master starts us in the log folder.
        self._log = Log(LogSettings("SharedPortLog") if self._inherited else TERMINAL)
        self._config: Config | None = None
        self._listeners: list[socket.socket] = []
        self._supervisor: Supervisor | None = None

    def run(self) -> int:
        # A signal that comes while we read the settings must wait for the supervisor's handlers.
        signal.pthread_sigmask(signal.SIG_BLOCK, CONTROL_SIGNALS)
        name_process("poolnet-port")
        try:
            self._serve()
        except (UnsupportedError, ConfigError, CrashLoopError) as error:
            reason = str(error)
        except Exception as error:  # noqa: BLE001 - after a bug of ours, too, stock must serve
            self._write_log(*describe_exception(error))
            reason = f"{type(error).__name__}: {error}"
        return self._fall_back(reason)  # pylint: disable=used-before-assignment

    def _serve(self) -> None:
        state = take_upgrade_state()
        master = parse_inherit(self._inherited) if self._inherited else None
        descriptors = state.listeners if state else master.listeners if master else []
        self._listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]
        config = self._config = read_config()
        act_as_condor(config)
        to_terminal = self._options.log_to_terminal
        self._log.settings = TERMINAL if to_terminal else read_log_settings(config, "SHARED_PORT")
        if not state:
            self._log.start()
        if self._options.unknown:
            raise UnsupportedError(f"only stock takes {' '.join(self._options.unknown)}")
        with as_root():
            require_no_ccb(config)
            settings = read_settings(config)
            self._listeners = self._listeners or open_listeners(
                settings.network, [self._options.port] if self._options.port else any_port(config)
            )
        if not state:
            self._advertise(settings)
        with as_root():  # The condor account may be unable to read Python's library.
            from .alive_report import require_libcrypto  # noqa: PLC0415
            from .main_loop import Supervisor  # noqa: PLC0415

            require_real_signals()
            if master:
                require_libcrypto()
        self._supervisor = Supervisor(self._program, master, self._listeners, settings, self._log)
        if state:
            self._supervisor.adopt(state)
        self._supervisor.run()

    def _advertise(self, settings: Settings) -> None:
        """Write the address before the slower half of the start: the master and jobs wait for it.

        Clients queue on the port meanwhile. Should stock take over, it has the same address.
        """
        for listener in self._listeners:
            configure(listener, settings.backlog, settings.keepalive)
        advert = build_advert(settings.network, [bound_address(each) for each in self._listeners])
        Publisher(self._log).write_address(settings.ad_file, advert)

    def _fall_back(self, reason: str) -> int:
        with contextlib.suppress(Exception):
            if self._supervisor:
                self._supervisor.release_port()
        with as_root():
            stock = find_stock(self._config)
        if stock is None:
            self._write_log(f"Cannot serve, and the stock daemon is not there either: {reason}")
            return 1
        self._write_log(f"The stock daemon takes over: {reason}")
        if self._config and (ad_file := self._config.text("SHARED_PORT_DAEMON_AD_FILE")):
            metrics_file = self._config.text("POOLNET_SHARED_PORT_METRICS_FILE")
            Publisher(self._log).write_status(ad_file, metrics_file, stock_status(reason))
        for listener in self._listeners:
            listener.setblocking(True)
            # Without a master, stock binds the port itself.
            listener.set_inheritable(bool(self._inherited))
        try:
            become([stock, *self._program.arguments], (), {})
        except OSError as error:
            self._write_log(f"Cannot start {stock}: {error.strerror}")
        return 1

    def _write_log(self, *lines: str) -> None:
        if os.geteuid() == 0 and self._inherited:
            # Stock exits if it finds a log that belongs to root.
            with contextlib.suppress(OSError):
                folder = os.stat(".")
                act_as(folder.st_uid, folder.st_gid)
        self._log.write(*lines)
        if not self._inherited and self._log.settings != TERMINAL:
            Log(TERMINAL).write(*lines)
