"""Watches a node after a change for what jobs would feel, and undoes a change that harms them."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator

from .._condor.config import Config, ConfigError
from .._condor.layout import master_config
from .._condor.master import children_of, find_master, find_shared_port, has_jobs
from .._condor.our_files import RECONFIGURE_DUE, is_ours
from .._node.changes import Changes
from .._node.errors import NodeError
from .._node.processes import Process
from .._probe.local import outside_targets, running_targets
from .._probe.prober import ANSWERED, probe
from .._reconfigure import reconfigure_if_due
from .collector_view import OwnAds, members_turned_away
from .daemon_ends import daemon_ends
from .job_ends import ends_in, harm_to_jobs
from .log_tail import LogTail

SECONDS = 6  # A startd applies its policy every five.
_AFTER_A_BAD_END = 20
_FOR_AN_AD = 60
_LOGS = ("MASTER_LOG", "COLLECTOR_LOG", "SCHEDD_LOG", "STARTD_LOG")
_SETTLED = 300  # seconds after a crash, when a daemon is no longer in a loop of them


@contextlib.contextmanager
def undone_if_harmful(changes: Changes, undo: Callable[[], None] | None = None) -> Iterator[None]:
    """Nothing is looked at until the block makes its first change."""
    watches: list[_Watch] = []

    def begin() -> None:
        config = master_config(*_LOGS, "UPDATE_OFFSET")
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
        (undo or changes.undo)()
        reconfigure_if_due()
    except (NodeError, ConfigError) as error:
        raise NodeError(f"After our change {harm}. Undoing it did not finish: {error}") from None
    raise NodeError(
        f"After our change {harm}. So it was undone on this host. Find out why in HTCondor's logs"
        " here before you run again."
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
        logs = {name: LogTail(config.text(name)) for name in _LOGS}
        self._master_log = logs["MASTER_LOG"]
        self._collector_log = logs["COLLECTOR_LOG"] if "condor_collecto" in running else None
        self._job_logs = [
            logs[f"{name.upper()}_LOG"]
            for name in ("schedd", "startd")
            if f"condor_{name}" in running
        ]
        self._had_jobs = has_jobs(master)

    def look(self, changes: Changes) -> str:
        """The harm that began with the change, or nothing."""
        began = time.monotonic()
        has_written = any(is_ours(each["subject"]) for each in changes.made)
        awaited = self._ads.daemons if has_written and not RECONFIGURE_DUE.exists() else []
        is_in_use = self._had_jobs or self._collector_log or has_jobs(self._master)
        while not (harm := self._harm()):
            awaited = awaited and self._ads.missing(self._started)
            waited = time.monotonic() - began
            if awaited and waited > self._patience:
                return self._dropped_out(awaited, changes)
            is_doubtful = any(ends_in(log.since()).bad for log in self._job_logs)
            enough = _AFTER_A_BAD_END if is_doubtful else SECONDS if is_in_use else 0
            if not awaited and waited >= enough:
                changes.notes += self._unseen()
                break
            time.sleep(min(3, 0.5 + waited / 10))
        return harm

    def _harm(self) -> str:
        if not self._master.is_alive():
            return "the master ended"
        seen = (
            *self._crashes(),
            *(harm_to_jobs(log.before, log.since()) for log in self._job_logs),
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
        if not all(log.exists for log in self._job_logs):
            return [
                "Not checked: how jobs ended after the change. HTCondor's logs are not in files."
            ]
        if not any(ends_in(log.since()).total for log in self._job_logs):
            return [f"No job was disturbed in the {SECONDS} s after the change, and none ended."]
        return []
