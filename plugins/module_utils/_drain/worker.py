"""Keeps new jobs off a worker while its own end, and then restarts or stops HTCondor.

HTCondor's own ways will not do: condor_drain evicts, and a peaceful stop cannot be called off.
Each step returns whether the worker is left draining.
"""

from __future__ import annotations

import signal
import time

from .._condor.claims import WORKLIFE, ending_with_their_jobs
from .._condor.config import Config
from .._condor.dropin import Value
from .._condor.master import is_capability_probe
from .._condor.pending_restart import pending_restart
from .._condor.settings_file import DRAIN, SettingsFile
from .._node.changes import Changes
from .._node.errors import NodeError
from .._node.processes import Process, descendants, wait_until
from .._reconfigure import reconfigure_if_due
from .._shared_port.restart import restart_condor
from .interface import Request

_CLOSED = {"STARTD.START": Value("False", "retire.yml; site.yml or remove.yml undoes it")}
_BETWEEN_JOBS = 2  # in which a claim that was just granted starts its job


class Worker:
    def __init__(
        self, request: Request, config: Config, master: Process | None, changes: Changes
    ) -> None:
        self._request, self._master, self._changes = request, master, changes
        self._file = SettingsFile(DRAIN, config)

    def jobs(self) -> int:
        family = descendants(self._master) if self._master else []
        return sum(p.name == "condor_starter" and not is_capability_probe(p) for p in family)

    def drain(self) -> bool:
        request, master = self._request, self._master
        if self._file.written() == _plain(_CLOSED):
            return not request["only_if_pending"]  # A retired worker is not restarted.
        if request["only_if_pending"] and not (master and pending_restart(master)):
            return False
        self._set(self._draining())
        return True

    def wait(self) -> bool:
        def is_empty() -> bool:
            return not wait_until(self.jobs, _BETWEEN_JOBS)

        wait_until(is_empty, self._request["seconds"])
        return True

    def resume(self) -> bool:
        self._set({})
        return False

    def restart(self) -> bool:
        try:
            if self._master:
                restart_condor(self._master, self._request["timeout"], self._changes)
        finally:
            self.resume()
        return False

    def stop(self) -> bool:
        """With START false no job can begin, so the count that follows is final."""
        master, changes = self._master, self._changes
        spares_jobs = not (self._request["evict"] or changes.check_mode)
        if spares_jobs and self.jobs():
            return True
        self._set(_CLOSED)
        if master is None:
            return False
        if spares_jobs and self.jobs():
            return True
        changes.record("set", "HTCondor", "running", "stopped")
        if not changes.check_mode:
            # The startd gives its claims back, and each daemon withdraws its ads.
            master.send(signal.SIGTERM)
            if not wait_until(lambda: not master.is_alive(), self._request["timeout"]):
                raise NodeError(
                    f"HTCondor is still stopping after {self._request['timeout']} s, as its jobs"
                    " have time to vacate. Run retire.yml again."
                )
        return False

    def _draining(self) -> dict[str, Value]:
        """A claim that was granted may still start its job, and ends with it."""
        is_open = 'State == "Claimed"'
        if seconds := self._request["seconds"]:
            is_open += f" || time() > {time.time() + seconds:.0f}"
        sites = self._file.sites_view(["START"], "STARTD").text("START", "True")
        worklife = self._file.written().get(WORKLIFE) or ending_with_their_jobs(time.time())
        reason = "restart.yml or retire.yml: no new jobs; site.yml undoes it"
        return {
            "STARTD.START": Value(f"({is_open}) && ({sites})", reason),
            WORKLIFE: Value(worklife, reason),
        }

    def _set(self, values: dict[str, Value]) -> None:
        self._file.bring_to(values, self._changes)
        if not self._changes.check_mode:
            reconfigure_if_due(self._request["timeout"])


def _plain(values: dict[str, Value]) -> dict[str, str]:
    return {name: each.value for name, each in values.items()}
