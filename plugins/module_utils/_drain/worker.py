"""Keeps new jobs off a worker while its own end, and then restarts or stops HTCondor.

HTCondor's own ways will not do: condor_drain evicts, and a peaceful stop cannot be called off.
Each step returns whether the worker is left draining.
"""

from __future__ import annotations

import signal
import time

from .._condor.claims import WORKLIFE, ending_with_their_jobs, for_every_slot, wait_for_idle_claims
from .._condor.config import Config
from .._condor.drain import CLOSED, takes_no_new_jobs
from .._condor.dropin import Value
from .._condor.master import has_jobs, is_capability_probe
from .._condor.pending_restart import pending_restart
from .._condor.settings_file import DRAIN, SettingsFile
from .._harm.watch import undone_if_harmful
from .._node.changes import Changes
from .._node.errors import NodeError
from .._node.processes import Process, descendants, wait_until
from .._reconfigure import reconfigure_if_due
from .._shared_port.restart import restart_condor
from .interface import Request

_CLOSED = Value(CLOSED, "retire.yml; site.yml or remove.yml undoes it")
_BETWEEN_JOBS = 2  # in which a claim that was just granted starts its job


class Worker:
    def __init__(
        self, request: Request, config: Config, master: Process | None, changes: Changes
    ) -> None:
        self._request, self._master, self._changes = request, master, changes
        self._file = SettingsFile(DRAIN, config)

    def jobs(self) -> int:
        """Whichever schedd they come from. A schedd on the worker itself has jobs to lose too."""
        if self._master is None:
            return 0
        family = descendants(self._master)
        starters = sum(p.name == "condor_starter" and not is_capability_probe(p) for p in family)
        return starters or int(has_jobs(self._master))

    def drain(self) -> bool:
        request, master = self._request, self._master
        if self._file.written().get("STARTD.START") == _CLOSED.value:
            return not request["only_if_pending"]  # A retired worker is not restarted.
        if request["only_if_pending"] and not (master and pending_restart(master)):
            return False
        with undone_if_harmful(self._changes):
            self._set(self._draining())
        return True

    def foresee(self) -> bool:
        return self.drain() and not self.restart()

    def wait(self) -> bool:
        def is_empty() -> bool:
            return not wait_until(self.jobs, _BETWEEN_JOBS)

        wait_until(is_empty, self._request["seconds"])
        return True

    def resume(self) -> bool:
        if self._master and not self._changes.check_mode:
            wait_for_idle_claims(self._file)
        self._set({})
        return False

    def restart(self) -> bool:
        try:
            if self._master:
                restart_condor(self._master, self._request["timeout"], self._changes)
        finally:
            self._set({})
        return False

    def stop(self) -> bool:
        """With START false no job can begin, so the count that follows is final."""
        master, changes = self._master, self._changes
        spares_jobs = not (self._request["evict"] or changes.check_mode)
        if spares_jobs and self.jobs():
            return True
        self._set({f"STARTD.{name}": _CLOSED for name in self._forms_of("START")})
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
        seconds = self._request["seconds"]
        is_open = takes_no_new_jobs(time.time() + seconds if seconds else None)
        starts = self._forms_of("START")
        site = self._file.sites_view(starts, "STARTD")
        worklife = self._file.written().get(f"STARTD.{WORKLIFE}")
        values = {name: f"{is_open} && ({site.text(name, 'True')})" for name in starts}
        values |= dict.fromkeys(
            self._forms_of(WORKLIFE), worklife or ending_with_their_jobs(time.time())
        )
        reason = "restart.yml or retire.yml: no new jobs; site.yml undoes it"
        return {f"STARTD.{name}": Value(value, reason) for name, value in values.items()}

    def _forms_of(self, name: str) -> list[str]:
        return for_every_slot(name, self._file.sites_raw_view("STARTD"))

    def _set(self, values: dict[str, Value]) -> None:
        self._file.bring_to(values, self._changes)
        if not self._changes.check_mode:
            reconfigure_if_due(self._request["timeout"])
