"""Takes the `step` that the task names, on a host that the survey found to need it."""

from __future__ import annotations

from collections.abc import Mapping

from ..module_utils._text import name_a_few
from ..plugin_utils._ansible.node_action import NodeAction
from ..plugin_utils._errors import HostError
from ..plugin_utils._run.journal import accounts_of
from ..plugin_utils._work.parts import STEPS

_ADD_TO_THE_NOTES = {"collector.finish", "firewall.trial"}


class ActionModule(NodeAction):
    def act(self) -> Mapping[str, object]:
        step, account = self.arguments["step"], self.account
        if step not in account.todo:
            return {"skipped": True}
        self._require_no_stop()
        account.todo.remove(step)
        if step not in _ADD_TO_THE_NOTES:  # Any other gives its part's notes afresh.
            account.notes.pop(step.partition(".")[0], None)
        return STEPS[step](self) or {}

    def _require_no_stop(self) -> None:
        """Our playbooks then have no batch. In another, Ansible goes on with the other hosts."""
        hosts, run = self.task_vars["ansible_play_hosts_all"], self.account.run

        def stopping() -> list[str]:
            return [host for host, its in accounts_of(hosts, run).items() if its.stops_all]

        if found := self.cache.once(f"stop {self.task_vars['ansible_play_batch'][0]}", stopping):
            raise HostError(f"Nothing was changed, as {name_a_few(found, 5)} refused the change.")
