"""Takes the `step` that the task names, on a host that the survey found to need it.

With `all`, it takes every step that needs no other host, in one process and over one login.
"""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._text import name_a_few
from ..plugin_utils._ansible.node_action import NodeAction
from ..plugin_utils._errors import HostError
from ..plugin_utils._run.journal import Record, accounts_of
from ..plugin_utils._work import smoke
from ..plugin_utils._work.firewall_trial import STEP as TRIAL
from ..plugin_utils._work.parts import STEPS

_ADD_TO_THE_NOTES = {"collector.finish", TRIAL}
_FAILED = Record[str]("failed")  # by the run: a host that has failed in its batch


class ActionModule(NodeAction):
    def act(self) -> Mapping[str, object]:
        step = self.arguments["step"]
        if step == "all":
            return self._take_all()
        if step not in self.account.todo:
            return {"skipped": True, **self.account.results.get(step, {})}
        return self._take(step)

    def _take_all(self) -> Mapping[str, object]:
        account = self.account
        for step in account.batch_steps():
            if _FAILED.get(account.run) or TRIAL in account.todo:
                return {}
            try:
                account.results[step] = dict(self._take(step))
            except Exception as error:
                if not isinstance(error, AnsibleConnectionFailure):  # Some host is always down.
                    _FAILED.put(self.host, account.run)
                raise
            account.save(self.host)  # The summary must have it if the run is interrupted.
        # A server's peers may be in its batch, so it is tested once they have changed too.
        if "smoke" in account.parts and not account.batch_steps() and self._is_only_a_worker():
            with contextlib.suppress(HostError):  # The whole test follows, and says what is wrong.
                smoke.probe_node(self)
        return {}

    def _take(self, step: str) -> Mapping[str, object]:
        self._require_no_stop()
        self.account.todo.remove(step)
        if step not in _ADD_TO_THE_NOTES:  # Any other gives its part's notes afresh.
            self.account.notes.pop(step.partition(".")[0], None)
        return STEPS[step](self) or {}

    def _is_only_a_worker(self) -> bool:
        return self.own_kinds() == ["worker"]

    def _require_no_stop(self) -> None:
        """Our playbooks then have no batch. In another, Ansible goes on with the other hosts."""
        hosts, run = self.task_vars["ansible_play_hosts_all"], self.account.run

        def stopping() -> list[str]:
            return [host for host, each in accounts_of(hosts, run).items() if each.stops_all]

        if found := self.cache.once(f"stop {self.task_vars['ansible_play_batch'][0]}", stopping):
            raise HostError(f"Nothing was changed, as {name_a_few(found, 5)} refused the change.")
