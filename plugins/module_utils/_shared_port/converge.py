"""Brings a node's shared port daemon to the state asked for."""

from __future__ import annotations

import base64
import zlib
from pathlib import Path

from .._atomic import remove_file
from .._condor.claims import wait_for_idle_claims
from .._condor.dropin import DropIn
from .._condor.layout import advertised_address, master_config, port_in_use
from .._condor.master import find_master, has_jobs, is_sharing
from .._condor.our_files import assignments
from .._condor.own_ports import daemons_outside
from .._condor.pending_restart import pending_restart
from .._condor.settings_file import DRAIN, SettingsFile
from .._condor.waiting_edits import advice, describe, require_no_waiting_edits, waiting_edits
from .._daemon.status import status_path
from .._harm.watch import undone_if_harmful
from .._node import retired_workers
from .._node.changes import Changes, read_bytes, read_text
from .._node.errors import NodeError
from .._reconfigure import reconfigure_if_due
from . import metrics_file, swap_settings
from .choice import reason_for_stock
from .interface import Request, Result
from .master_address import mend_address, says_port_zero
from .port_move import require_collector_at, require_free
from .replace import replace_daemon
from .restart import restart_condor
from .settings import MANAGED, PROGRAM, SHARING, overrules_the_site, text_of
from .swap import STOCK, RunningNode


def converge(request: Request, changes: Changes) -> Result:
    # Before any question to the daemons, which would wait on a hold that was left, as jobs do.
    if changes.is_real_run:
        swap_settings.finish_interrupted(request["timeout"])
    deployment = _Deployment(request, changes)
    with undone_if_harmful(changes, deployment.undo):
        deployment.end_drain()
        if request["state"] == "absent":
            deployment.remove()
        else:
            deployment.install()
    return deployment.finish()


class _Deployment:
    def __init__(self, request: Request, changes: Changes) -> None:
        self._request, self._changes = request, changes
        self._config = config = master_config("SHARED_PORT", "CONDOR_IDS", metrics_file.SETTING)
        self._dropin = DropIn("shared-port", config)
        self._master = master = find_master(config)
        self._node = (
            RunningNode(master, config, self._dropin, request["timeout"])
            if master and config
            else None
        )
        self._wanted, self._is_put_off = STOCK, False
        self._before = (assignments(read_text(self._dropin.path)), read_bytes(PROGRAM))
        self._served_before = self._node.serving() if self._node else ""
        self._overrules_the_site = config is not None and overrules_the_site(self._dropin)

    def undo(self) -> None:
        earlier = _Deployment(self._request, Changes(check_mode=False))
        earlier.return_to(self._served_before, *self._before)

    def return_to(self, serving: str, settings: dict[str, str], program: bytes | None) -> None:
        self._wanted = serving or STOCK
        self.bring_to(settings, program)

    def remove(self) -> None:
        master, config = self._master, self._config
        is_in_use = master and config and is_sharing(master, config)
        if not (master and is_in_use and self._overrules_the_site):
            self.bring_to({}, None)
            return
        self.bring_to({SHARING: "True"}, None)
        if self._request["restart"] and not has_jobs(master):
            if self._dropin.plan(None, self._changes) and not self._changes.check_mode:
                self._dropin.write(None, {})
        else:
            self._changes.notes.append(
                f"{self._dropin.path} stays, with {SHARING} = True: your files turn that off, which"
                " only a restart can do safely. Run remove.yml with shared_port_restart=true when"
                " no job runs here."
            )

    def end_drain(self) -> None:
        """One that restart.yml or retire.yml left: a host in the inventory is in the pool."""
        drain = SettingsFile(DRAIN, self._config)
        if self._master and not self._changes.check_mode:
            wait_for_idle_claims(drain)
        drain.bring_to({}, self._changes)
        if self._request["state"] == "absent":
            retired_workers.forget_all(self._changes)
        else:
            retired_workers.forget(self._request["workers"], self._changes)

    def install(self) -> None:
        request, config = self._request, self._config
        is_stopped_and_off = self._master is None and self._overrules_the_site
        if config and (is_stopped_and_off or not is_sharing(self._master, config)):
            self.bring_to({}, None)
            self._changes.notes.append(
                "Left alone: this host has the shared port turned off, so our daemon is not"
                " installed here."
            )
            return
        program = zlib.decompress(base64.b64decode(request["program"]))
        # Daemons that run behind the port cannot leave it by a reconfig.
        settings = {MANAGED: "True"} | ({SHARING: "True"} if self._overrules_the_site else {})
        if port := request["port"]:
            settings["SHARED_PORT_PORT"] = str(port)
            if config:
                require_collector_at(port, config)
            if config and not (self._master and port == port_in_use(config)):
                require_free(port, self._master)
        reason = reason_for_stock(request, program, config)
        if reason and request["implementation"] == "auto":
            self._changes.notes.append(f"The stock daemon serves here, because {reason}.")
        if not reason:
            self._wanted = request["version"]
            settings["SHARED_PORT"] = str(PROGRAM)
            settings["POOLNET_SHARED_PORT_MAX_WAITING"] = str(request["max_waiting"])
            if request["metrics_file"]:
                metrics_file.require_writable(Path(request["metrics_file"]), config)
                settings[metrics_file.SETTING] = request["metrics_file"]
        self.bring_to(settings, None if reason else program)
        if config and (outside := sorted(daemons_outside(config))):
            self._changes.notes.append(
                f"Left alone, outside the shared port: the {' and the '.join(outside)}."
            )
        if self._node is None:
            state = "not running" if config else "not installed"
            self._changes.notes.append(
                f"HTCondor is {state} here. The files are staged, and no handoff was tested."
            )

    def bring_to(self, settings: dict[str, str], program: bytes | None) -> None:
        changes, node = self._changes, self._node
        serving = node.serving() if node else ""
        needs_swap = bool(node and serving and self._needs_swap(node, serving))
        must_replace = needs_swap or serving not in {"", self._wanted}
        text = text_of(settings)
        self._dropin.require_possible(text, settings)
        if must_replace:
            require_no_waiting_edits()
        if node and must_replace and (reason := node.reason_to_wait()):
            changes.notes.append(f"The daemon was left as it is: {reason}. Run again afterwards.")
            self._wanted, self._is_put_off = serving, True
            return
        if node and must_replace:
            node.allows_unguarded_swap = self._request["allow_unguarded_swap"]
            if needs_swap:
                node.require_guard()
        if program:
            changes.write(PROGRAM, program, 0o755)
        differs = self._dropin.plan(text, changes)
        if must_replace:
            changes.record("set", "the running shared port daemon", serving, self._wanted)
        if not changes.check_mode:
            try:
                if node and must_replace:
                    replace_daemon(node, self._dropin, settings, self._wanted, by_swap=needs_swap)
                elif differs:
                    self._dropin.write(text, settings)
            finally:
                reconfigure_if_due(self._request["timeout"])
                self._mend_master(is_news=not must_replace)
        self._clear_files(settings)

    def finish(self) -> Result:
        master, changes = self._master, self._changes
        with_limits = self._request["state"] != "absent"
        pending, moved = pending_restart(master, with_limits=with_limits) if master else [], False
        if master and pending and self._request["restart"] and not has_jobs(master):
            moved = restart_condor(master, self._request["timeout"], changes)
            pending = pending_restart(master, with_limits=with_limits)
        if pending:
            changes.notes.append(
                f"A restart of HTCondor is pending: {'; '.join(pending)}. With"
                " shared_port_restart=true it is done where no job runs; restart.yml waits for a"
                " worker's jobs."
            )
        self._note_waiting_edits()
        changes.has_chores |= bool(master and self._config and says_port_zero(self._config))
        return Result(
            staged=master is None,
            moved=moved,
            is_put_off=self._is_put_off,
            needs_restart=bool(pending),
        )

    def _note_waiting_edits(self) -> None:
        """Where we had nothing to change. Anywhere else they have stopped the run."""
        if self._changes.made or not (self._config and self._master):
            return
        try:
            if edits := waiting_edits(self._config):
                self._changes.notes.append(f"{describe(edits)} {advice(edits)}")
        except NodeError as error:
            self._changes.notes.append(str(error))

    def _needs_swap(self, node: RunningNode, serving: str) -> bool:
        """From one version of ours to another there is none, unless the old one is broken."""
        if serving == STOCK:
            return self._wanted != STOCK or self._was_started_as_ours()
        return self._wanted == STOCK or node.test.loses_clients()

    def _was_started_as_ours(self) -> bool:
        """Whether stock took over inside a process that the master started as ours.

        The master would then take two minutes, not ten seconds, to restart it after a crash. A CCB
        client is left as it is: a new daemon would change the address of every running job.
        """
        address = self._config and advertised_address(self._config)
        if not self._config or (address and address.is_behind_ccb):
            return False
        return self._config.text("SHARED_PORT") == str(PROGRAM)

    def _mend_master(self, *, is_news: bool) -> None:
        if not (self._config and self._master and says_port_zero(self._config)):
            return
        if reason := mend_address(self._config):
            self._changes.notes.append(
                "Tools such as condor_reconfig cannot reach this master for up to six minutes after"
                f" a swap. Jobs do not need it, and it passes by itself. We left it, as {reason}."
            )
        elif is_news:
            self._changes.record(
                "set", "the master's own port", "0", str(port_in_use(self._config))
            )

    def _clear_files(self, settings: dict[str, str]) -> None:
        """Those that the new settings have no use for. The folders are not ours."""
        is_stock = "SHARED_PORT" not in settings
        if is_stock:
            self._changes.write(PROGRAM, None)
        if self._config is None or self._changes.check_mode:
            return
        if is_stock:
            remove_file(status_path(self._config.text(swap_settings.AD_FILE)))
        old = self._config.text(metrics_file.SETTING)
        if old and old != settings.get(metrics_file.SETTING) and metrics_file.is_ours(Path(old)):
            remove_file(old)
