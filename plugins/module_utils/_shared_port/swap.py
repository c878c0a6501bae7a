"""Replaces the shared port daemon under a running master, without disturbing a job."""

from __future__ import annotations

import signal
from collections.abc import Mapping

from .._condor.config import Config
from .._condor.dropin import DropIn, render
from .._condor.layout import advertised_address, configured_port, master_config, port_in_use
from .._condor.master import (
    STOCK_PROCESS_NAME,
    daemon_states,
    find_shared_port,
    reconfigure,
    refresh_master_address,
)
from .._daemon.status import StatusError, read_status
from .._node.errors import NodeError
from .._node.processes import Process, wait_until
from .._probe.local import probe_locally
from .._probe.prober import ANSWERED

STOCK = "stock"
UNKNOWN = "unknown"
_AT_REST = {"Alive", "Startup", "Hung", "Hold", "Dead", "WaitForStartup", "WaitForStartupFile"}
_STOP_TIMEOUT = 5
_START_TIMEOUT = 15
_PROBE_TIMEOUT = 5


class HandoffError(NodeError):
    """The daemon that was brought in does not hand off."""


class RunningNode:
    def __init__(self, master: Process, config: Config, dropin: DropIn) -> None:
        self.master, self._config, self._dropin = master, config, dropin
        self._port = port_in_use(config) or configured_port(config)
        self._states: dict[str, str] = {}
        self.is_master_reachable = True
        self._answered_before: set[tuple[object, str]] = set()

    def serving(self) -> str:
        """STOCK, the version of ours, UNKNOWN, or nothing when no shared port daemon runs."""
        process = find_shared_port(self.master)
        if process is None or process.name == STOCK_PROCESS_NAME:
            return STOCK if process else ""
        status = self._status()
        return str(status.get("version", UNKNOWN)) if status.get("pid") == process.pid else UNKNOWN

    def prepare(self) -> str:
        """Note who answers now, since the same must afterwards. Return any reason to wait."""
        self._answered_before = self._answering()
        self._states = daemon_states() if self._answered_before else {}
        # A master that is stopping its daemons does not restart one that exits.
        if stopping := [name for name, state in self._states.items() if state not in _AT_REST]:
            return f"HTCondor is stopping or draining its {stopping[0].lower()}"
        if self._states or self.serving() != STOCK:
            return ""
        raise NodeError(
            "The master does not answer `condor_who -quick` through the stock daemon, so a swap"
            " could not be made safely. Nothing was changed. playbooks/smoke.yml says more."
        )

    def upgrade(self, version: str) -> None:
        if process := find_shared_port(self.master):
            process.send(signal.SIGHUP)
        self._verify(version)

    def swap(self, settings: Mapping[str, str], wanted: str) -> None:
        """Have the master start `wanted` in place of what runs. The port closes for a second."""
        # For the swap alone. The master's own prefix wins over any other file's plain setting.
        passing = {
            "MASTER_NEW_BINARY_DELAY": "1",
            "MASTER_SHARED_PORT_BACKOFF_CEILING": "1",
            "SHARED_PORT_PORT": str(self._port),
        }
        settings = {**settings, "USE_SHARED_PORT": "True"}
        text = render({**settings, **{f"MASTER.{name}": value for name, value in passing.items()}})
        self._dropin.write(text, {**settings, **passing}, "MASTER")
        if (config := master_config()) and configured_port(config) != self._port:
            raise NodeError(
                f"A new daemon would open port {configured_port(config)}, and the running ones are"
                f" known at {self._port}. Restart HTCondor first (shared_port_restart)."
            )
        reconfigure(self.master)
        if old := find_shared_port(self.master):
            old.send(signal.SIGTERM)
            if not wait_until(lambda: not old.is_alive(), _STOP_TIMEOUT):
                old.send(signal.SIGKILL)
        self._verify(wanted)
        none_held = set(self._states.values()) in ({"Alive"}, {"Alive", "Startup"})
        self.is_master_reachable = none_held and refresh_master_address(self._config)

    def _verify(self, wanted: str) -> None:
        def serves() -> bool:
            return self.serving() == wanted and advertised_address(self._config) is not None

        if not wait_until(serves, _START_TIMEOUT):
            reason = self._status().get("reason", "see SharedPortLog and MasterLog")
            raise HandoffError(f"it was not serving after {_START_TIMEOUT} s ({reason})")
        if not wait_until(self._hands_off, _PROBE_TIMEOUT):
            results = probe_locally(self._config, _PROBE_TIMEOUT)
            failures = (str(result) for result in results if result.outcome != ANSWERED)
            raise HandoffError(next(failures, "a daemon that answered before has gone"))

    def _hands_off(self) -> bool:
        answering = self._answering()
        return bool(answering) and answering >= self._answered_before

    def _answering(self) -> set[tuple[object, str]]:
        return {
            (result.target.address, result.target.daemon)
            for result in probe_locally(self._config, _PROBE_TIMEOUT)
            if result.outcome == ANSWERED
        }

    def _status(self) -> dict[str, object]:
        try:
            return read_status(self._config.text("SHARED_PORT_DAEMON_AD_FILE"))
        except StatusError:
            return {}
