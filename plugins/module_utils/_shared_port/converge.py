"""Brings a node's shared port daemon to the state asked for."""

from __future__ import annotations

import base64
import zlib
from pathlib import Path
from typing import Any

from .._condor.dropin import DropIn, render
from .._condor.layout import advertised_address, master_config
from .._condor.master import OUR_PROGRAM_NAME, find_master, reconfigure_if_due
from .._condor.restart import has_jobs, pending_restart, restart_condor
from .._daemon.status import status_path
from .._node.changes import Changes, read_text
from .._node.errors import NodeError
from .choice import reason_for_stock, require_collector_at
from .swap import STOCK, UNKNOWN, HandoffError, RunningNode

PROGRAM = Path("/usr/local/sbin", OUR_PROGRAM_NAME)
_METRICS = "POOLNET_SHARED_PORT_METRICS_FILE"
_FOR_STOCK = ("USE_SHARED_PORT", "SHARED_PORT_PORT")


def converge(parameters: dict[str, Any], changes: Changes) -> dict[str, Any]:
    deployment = _Deployment(changes)
    if parameters["state"] == "absent":
        deployment.remove()
    else:
        deployment.install(parameters)
    return deployment.report(restart=parameters["restart"])


class _Deployment:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._config = master_config("SHARED_PORT", _METRICS)
        self._dropin = DropIn("shared-port", self._config)
        master = find_master() if self._config else None
        self._node = (
            RunningNode(master, self._config, self._dropin) if master and self._config else None
        )
        self._wanted = STOCK

    def install(self, parameters: dict[str, Any]) -> None:
        program = zlib.decompress(base64.b64decode(parameters["program"]))
        implementation, version = parameters["implementation"], parameters["version"]
        settings = {"USE_SHARED_PORT": "True"}
        if parameters["port"]:
            settings["SHARED_PORT_PORT"] = str(parameters["port"])
            if self._config:
                require_collector_at(parameters["port"], self._config)
        reason = reason_for_stock(implementation, program, version, self._config)
        if reason and implementation == "auto":
            self._changes.notes.append(f"The stock daemon serves here, because {reason}.")
        if not reason:
            self._wanted = version
            settings["SHARED_PORT"] = str(PROGRAM)
            settings["POOLNET_SHARED_PORT_MAX_WAITING"] = str(parameters["max_waiting"])
            if parameters["metrics_file"]:
                settings[_METRICS] = parameters["metrics_file"]
        self._dropin.require_not_overridden(settings, "MASTER")
        self._bring_to(settings, None if reason else program)
        if self._node is None:
            state = "not running" if self._config else "not installed"
            self._changes.notes.append(
                f"HTCondor is {state} here. The files are staged, and no handoff was tested."
            )

    def remove(self) -> None:
        self._bring_to({}, None)

    def report(self, *, restart: bool) -> dict[str, Any]:
        pending = pending_restart(self._node.master) if self._node else []
        if self._node and pending and restart and not has_jobs():
            self._changes.record("restart", "HTCondor")
            if not self._changes.check_mode:
                restart_condor()
                pending = pending_restart(self._node.master)
        if pending:
            self._changes.notes.append(
                f"A restart of HTCondor is pending: {'; '.join(pending)}. With"
                " shared_port_restart=true it is done, once no job runs on this node."
            )
        return {
            "implementation": "stock" if self._wanted == STOCK else "python",
            "staged": self._node is None,
            "pending_restart": pending,
        }

    def _bring_to(self, settings: dict[str, str], program: bytes | None) -> None:
        changes, node = self._changes, self._node
        serving = node.serving() if node else ""
        must_replace = bool(serving) and (serving != self._wanted or self._is_start_stale())
        if node and must_replace and (obstacle := node.prepare()):
            changes.notes.append(f"The daemon was left as it is: {obstacle}. Run again afterwards.")
            self._wanted = serving
            return
        if program:
            changes.write(PROGRAM, program, 0o755)
        differs = changes.plan_file(self._dropin.path, render(settings))
        if must_replace:
            changes.record("set", "the running shared port daemon", serving, self._wanted)
        if not changes.check_mode:
            try:
                if node and must_replace:
                    self._replace(node, serving, settings)
                elif differs:
                    self._dropin.write(render(settings), settings, "MASTER")
            finally:
                reconfigure_if_due()
        if node and not node.is_master_reachable:
            changes.notes.append(
                "Tools such as condor_reconfig cannot reach this master for up to six minutes."
                " `condor_on` would mend that, but would also start any daemon that you turned off."
            )
        if program is None:
            self._clear_files()

    def _is_start_stale(self) -> bool:
        """Whether stock took over inside a process that the master started as ours.

        The master would then take two minutes, not ten seconds, to restart it after a crash. A CCB
        client is left as it is: a new daemon would change the address of every running job.
        """
        if self._wanted != STOCK or not self._config:
            return False
        address = advertised_address(self._config)
        is_ccb_client = address is not None and address.is_behind_ccb
        return self._config.text("SHARED_PORT") == str(PROGRAM) and not is_ccb_client

    def _replace(self, node: RunningNode, serving: str, settings: dict[str, str]) -> None:
        final = read_text(self._dropin.path) or None
        try:
            if STOCK not in {serving, self._wanted} and serving != UNKNOWN:
                node.upgrade(self._wanted)
            else:
                node.swap(settings, self._wanted)
            final = render(settings)
        except HandoffError as error:
            on_stock = {name: settings[name] for name in settings if name in _FOR_STOCK}
            final = render(on_stock)
            if self._wanted == STOCK:
                raise NodeError(f"The stock daemon failed the handoff test: {error}") from None
            try:
                node.swap(on_stock, STOCK)
            except HandoffError as second:
                raise NodeError(
                    f"Our daemon failed the handoff test: {error} Then stock failed too: {second}"
                ) from None
            raise NodeError(
                f"Our daemon failed the handoff test, so stock is back and answers. Cause: {error}"
            ) from None
        finally:
            self._dropin.write(final, {}, "MASTER")

    def _clear_files(self) -> None:
        self._changes.write(PROGRAM, None)
        if self._config and not self._changes.check_mode:
            ad_file = self._config.text("SHARED_PORT_DAEMON_AD_FILE")
            for path in filter(None, (status_path(ad_file), self._config.text(_METRICS))):
                Path(path).unlink(missing_ok=True)  # The folders are not ours.
