"""Replaces the shared port daemon under a running master, without disturbing a job."""

from __future__ import annotations

import contextlib
import signal
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from .._atomic import remove_file
from .._condor.config import Config
from .._condor.dropin import DropIn
from .._condor.layout import configured_port, master_config
from .._condor.master import STOCK_PROCESS_NAME, find_shared_port, has_jobs
from .._condor.master_report import MasterReport, ask_master
from .._condor.waiting_edits import require_no_waiting_edits
from .._daemon.status import WORKER_NAME, StatusError, read_status, running_version
from .._node.changes import HEADER
from .._node.commands import attempt
from .._node.errors import NodeError
from .._node.processes import Process, descendants, wait_until
from .._node.sockets import has_clients_in_hand, listener_inodes
from .._probe.local import running_targets
from .._probe.prober import Result, Target
from .._reconfigure import BLIND_WAIT, ask_twice, wait_until_reread
from . import hold, swap_settings
from .handoff_test import HandoffError, HandoffTest
from .settings import text_of
from .swap_settings import AD_FILE, SwapSettings

STOCK = "stock"
UNKNOWN = "unknown"  # ours, in a version that it does not tell
_HAND_OFF_TIME = 5  # for the clients in hand; one that sends nothing is never done
_REREAD_TIME = 30
_STOP_TIME = 10
_STARTS_OF_A_CRASH_LOOP = 3


class RunningNode:
    def __init__(self, master: Process, config: Config, dropin: DropIn, patience: int) -> None:
        self.master, self._config, self._dropin, self._patience = master, config, dropin, patience
        self._settings = SwapSettings(master, config, patience)
        self._port = self._settings.port
        self._for_master: dict[str, str] = {}
        self._last_probes: list[Result] = []
        self._old_works = self._old_has_moved = False
        self.allows_unguarded_swap = False
        self.test = HandoffTest(config, patience)

    def serving(self) -> str:
        """STOCK, the version of ours, UNKNOWN, or nothing when no shared port daemon runs."""
        process = find_shared_port(self.master)
        if process is None or process.name == STOCK_PROCESS_NAME:
            return STOCK if process else ""
        version = running_version(process.pid) or self._status(process).get("version", UNKNOWN)
        return str(version)

    def reason_to_wait(self) -> str:
        self._old_works = self.test.note_who_answers()
        if not self._old_works and self.serving() != STOCK:
            return ""  # Ours is broken, and nothing could be asked through it.
        if (report := ask_master(self._config)) is None:
            raise NodeError(
                "The master does not answer `condor_who -quick`, so a swap could not be made"
                " safely. Nothing was changed. If its log shows that it refuses the call, let root"
                " of this host in at the READ level, and run condor_reconfig. If not,"
                " playbooks/smoke.yml says more."
            )
        return _stopping(report) if report.stopping else ""

    def require_guard(self) -> None:
        if not hold.is_possible():
            self._require_no_jobs()

    def upgrade(self, version: str) -> None:
        """The running daemon loads its new file, and the port stays open."""
        self._old_works = False
        if process := find_shared_port(self.master):
            process.send(signal.SIGHUP)

        def has_taken_over() -> bool:
            # Until the old worker stops accepting, it could answer the test for the new one.
            return self.serving() in {version, STOCK} and self._accepting_workers() <= 1

        if not wait_until(has_taken_over, self._patience):
            raise HandoffError(f"it had not loaded its new file after {self._patience} s.")
        self._require_serving(version)
        self.test.require_handoffs()

    @contextlib.contextmanager
    def swapping(self) -> Iterator[None]:
        """Callers are held from the first `swap` until the end, through a rollback too."""
        try:
            with self._settings.in_force() as self._for_master:
                yield
        finally:
            self._last_probes = wait_until_reread(self._config, self._patience)

    def prepare_swap(self, settings: Mapping[str, str], wanted: str) -> None:
        """All that can be refused while the old daemon still serves."""
        text = f"{text_of(settings) or HEADER}{swap_settings.INCLUDE}"
        self._dropin.write(text, {**settings, **self._for_master})
        config = master_config("SHARED_PORT")
        if config and configured_port(config) != self._port:
            raise NodeError(
                f"A new daemon would open port {configured_port(config)}, and the running ones are"
                f" known at {self._port}. Restart HTCondor first (shared_port_restart)."
            )
        if config and wanted != STOCK:
            self._require_executable(config.text("SHARED_PORT"))
        if self._old_works:
            require_no_waiting_edits()
        self._old_has_moved = self._have_settings_reread(find_shared_port(self.master))
        report = ask_master(self._config) if self._old_works else None
        if report and report.stopping:
            raise NodeError(f"{_stopping(report)}, so the daemon was left. Run again afterwards.")
        self._hold_callers()

    def swap(self, wanted: str) -> None:
        """Have the master start `wanted` in place of what runs."""
        self._old_works = False  # A rollback's old daemon is the one that failed.
        if old := find_shared_port(self.master):
            self._stop(old, gently=self._old_has_moved)
        self._wait_for_new_daemon(old)
        self._require_serving(wanted)
        self.test.require_handoffs(hold.MARK)

    def require_answers(self) -> None:
        """After the hold, which a slow daemon must not prolong."""
        self.test.require_answers(self._last_probes)

    def _accepting_workers(self) -> int:
        process, listeners = find_shared_port(self.master), listener_inodes(self._port)
        family = descendants(process) if process else []
        return sum(each.name == WORKER_NAME and bool(each.sockets() & listeners) for each in family)

    def _have_settings_reread(self, old: Process | None) -> bool:
        """Return whether the old daemon has moved to the spare ad file."""
        self.master.send(signal.SIGHUP)
        if self._old_works:
            ask_twice(self._masters(), self._patience)
        else:
            time.sleep(BLIND_WAIT)
        if old:
            old.send(signal.SIGHUP)  # After `condor_off` the master does not pass it on.
        return wait_until(Path(self._settings.spare_ad_file).exists, _REREAD_TIME if old else 0)

    def _hold_callers(self) -> None:
        if not hold.start(self._port, self._masters()):
            self._require_no_jobs()

    def _masters(self) -> list[Target]:
        return [each for each in running_targets(self._config) if each.daemon == "master"]

    def _require_no_jobs(self) -> None:
        if not self.allows_unguarded_swap and has_jobs(self.master):
            raise NodeError(
                "Jobs run here, and neither nftables nor iptables can hold callers while the port"
                " is closed for a swap, so the daemon was left as it is. Install nftables, or drain"
                " the node. With shared_port_allow_unguarded_swap=true it is swapped regardless,"
                " and a job that starts or ends in that second runs again."
            )

    def _require_executable(self, program: str) -> None:
        done = attempt(program, "--version")
        if done.returncode:
            raise NodeError(f"The master could not run {program}: {done.stderr.strip()[-300:]}")

    def _stop(self, old: Process, *, gently: bool) -> None:
        def is_idle() -> bool:
            family = (old, *descendants(old))
            return not has_clients_in_hand(self._port, {n for p in family for n in p.sockets()})

        wait_until(is_idle, _HAND_OFF_TIME)
        # One that has not moved would delete the real ad file as it exits.
        if gently:
            old.send(signal.SIGTERM)
        if not (gently and wait_until(lambda: not old.is_alive(), _STOP_TIME)):
            old.send(signal.SIGKILL)
            remove_file(self._settings.spare_ad_file)

    def _wait_for_new_daemon(self, old: Process | None) -> None:
        started: set[int] = set()

        def is_up() -> bool:
            new = find_shared_port(self.master)
            if new is None or (old and new.pid == old.pid):
                return False
            started.add(new.pid)
            if len(started) == _STARTS_OF_A_CRASH_LOOP:
                raise HandoffError("it keeps exiting. See SharedPortLog and MasterLog.")
            return Path(self._settings.spare_ad_file).exists() and self.serving() != UNKNOWN

        if not wait_until(is_up, self._patience):
            raise HandoffError(
                f"it was not serving after {self._patience} s. See SharedPortLog and MasterLog."
            )

    def _require_serving(self, wanted: str) -> None:
        if (serving := self.serving()) != wanted:
            process = find_shared_port(self.master)
            reason = self._status(process).get("reason") if process else None
            raise HandoffError(f"{serving} serves in its place: {reason or 'see SharedPortLog'}.")

    def _status(self, process: Process) -> Mapping[str, object]:
        for ad_file in (self._settings.spare_ad_file, self._config.text(AD_FILE)):
            with contextlib.suppress(StatusError):
                if (status := read_status(ad_file))["pid"] == process.pid:
                    return status
        return {}


def _stopping(report: MasterReport) -> str:
    """A master that is stopping its daemons does not restart one that exits."""
    return f"HTCondor is stopping or draining its {report.stopping[0]}"
