"""Watches a node after a change for what jobs would feel, and undoes a change that harms them."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator

from .._condor.config import Config, ConfigError
from .._condor.layout import master_config
from .._condor.master import children_of, find_master, find_shared_port, has_jobs
from .._condor.our_files import RECONFIGURE_DUE, is_ours
from .._condor.schedds import schedds_here
from .._condor.syslog import SYSLOG_SETTINGS
from .._condor.waiting_edits import describe, overruling_waiting_edits
from .._node.changes import Changes
from .._node.errors import NodeError
from .._node.processes import Process
from .._probe.local import outside_targets, running_targets
from .._probe.prober import ANSWERED, probe
from .._reconfigure import reconfigure_if_due
from .collector_view import OwnAds, members_turned_away
from .daemon_ends import daemon_ends
from .job_watch import JobWatch
from .log_tail import tail_of

SECONDS = 6  # A startd applies its policy every five.
_AFTER_A_BAD_END = 20
_FOR_AN_AD = 60
_LOGS = ("MASTER_LOG", "COLLECTOR_LOG", "SCHEDD_LOG", "SHADOW_LOG", "STARTD_LOG", "STARTER_LOG")
_SETTLED = 300  # seconds after a crash, when a daemon is no longer in a loop of them


@contextlib.contextmanager
def undone_if_harmful(changes: Changes, undo: Callable[[], None] | None = None) -> Iterator[None]:
    """Nothing is looked at until the block makes its first change."""
    watches: list[_Watch] = []

    def begin() -> None:
        config = master_config(*_LOGS, *SYSLOG_SETTINGS, "UPDATE_OFFSET")
        if config and (master := find_master(config)):
            watches.append(_Watch(config, master))

    changes.before_next = None if changes.check_mode else begin
    try:
        yield
    finally:
        changes.before_next = None
    if not watches or not (harm := watches[0].look(changes)):
        return
    try:
        with overruling_waiting_edits() as edits:
            try:
                (undo or changes.undo)()
            finally:
                reconfigure_if_due()
    except (NodeError, ConfigError, OSError) as error:
        raise NodeError(f"After our change {harm}. Undoing it did not finish: {error}") from None
    if RECONFIGURE_DUE.exists():
        raise NodeError(
            f"After our change {harm}. Our files are back, but the daemons have not read them:"
            " someone has changed USE_SHARED_PORT, so a reconfig would end jobs. Undo that edit,"
            " and run condor_reconfig."
        )
    applied = f" {describe(sorted(edits))} The undo could not wait, and applied them."
    raise NodeError(
        f"After our change {harm}. So it was undone on this host. Find out why in HTCondor's logs"
        f" here before you run again.{applied if edits else ''}"
    )


class _Watch:
    def __init__(self, config: Config, master: Process) -> None:
        self._master, self._started = master, int(time.time())
        self._patience = _FOR_AN_AD + config.integer("UPDATE_OFFSET", 0)
        shared_port = find_shared_port(master)  # We replace it, and test it, ourselves.
        self._daemons = [each for each in children_of(master) if each != shared_port]
        self._ages = {each.pid: each.age() for each in self._daemons}
        results = probe(running_targets(config) + outside_targets(config), 2)
        answering = {each.target.daemon for each in results if each.outcome == ANSWERED}
        self._ads = OwnAds(config, sorted(answering & {"schedd", "startd"}))
        running = {each.name for each in self._daemons}
        self._master_log = tail_of("MASTER", config)
        has_collector = "condor_collecto" in running
        self._collector_log = tail_of("COLLECTOR", config) if has_collector else None
        schedds = schedds_here(config) if "condor_schedd" in running else []
        self._jobs = [
            JobWatch(config, each) for each in schedds if each.address or not each.local_name
        ]
        if "condor_startd" in running:
            self._jobs.append(JobWatch(config))
        self._had_jobs = has_jobs(master)

    def look(self, changes: Changes) -> str:
        """The harm that began with the change, or nothing."""
        began = time.monotonic()
        has_written = any(is_ours(each["subject"]) for each in changes.made)
        awaited = self._ads.daemons if has_written and not RECONFIGURE_DUE.exists() else []
        is_in_use = self._had_jobs or self._collector_log or has_jobs(self._master)
        while True:
            verdicts = [each.verdict() for each in self._jobs]
            waited = time.monotonic() - began
            is_late = waited >= _AFTER_A_BAD_END
            if harm := self._harm([each.harm for each in verdicts if is_late or not each.is_open]):
                return harm
            awaited = awaited and self._ads.missing(self._started)
            if awaited and time.monotonic() - began > self._patience:
                return self._dropped_out(awaited, changes)
            is_doubtful = any(each.is_open for each in verdicts)
            enough = _AFTER_A_BAD_END if is_doubtful else SECONDS if is_in_use else 0
            if not awaited and waited >= enough:
                changes.notes += self._unseen()
                return ""
            time.sleep(min(3, 0.5 + waited / 10))

    def _harm(self, to_jobs: list[str]) -> str:
        if not self._master.is_alive():
            return "the master ended"
        seen = (
            *self._crashes(),
            *to_jobs,
            members_turned_away(self._collector_log) if self._collector_log else "",
        )
        return ", and ".join(filter(None, seen))

    def _crashes(self) -> Iterator[str]:
        ends = {each.pid: each for each in daemon_ends(self._master_log.since())}
        last = {each.daemon: each.crash for each in daemon_ends(self._master_log.before)}
        for daemon in self._daemons:
            if end := ends.get(daemon.pid):
                was_looping = last.get(end.daemon) and self._ages[daemon.pid] < _SETTLED
                if end.crash and not was_looping:
                    yield f"the {end.daemon} {end.crash}"
            elif not self._master_log.exists and not daemon.is_alive():
                yield f"{daemon.name} ended"

    def _dropped_out(self, daemons: list[str], changes: Changes) -> str:
        if self._collector_log is None and self._ads.is_collector_down():
            changes.notes.append(
                "Not checked: that this host is still listed. No collector answers."
            )
            return ""
        return (
            f"no ad of the {' or the '.join(daemons)} reached the collector in {self._patience} s"
        )

    def _unseen(self) -> list[str]:
        if not self._had_jobs:
            return []
        if not all(each.log.exists for each in self._jobs):
            return ["Not checked: how jobs ended after the change. HTCondor's logs cannot be read."]
        if not any(each.ended for each in self._jobs):
            return [f"No job was disturbed in the {SECONDS} s after the change, and none ended."]
        return []
