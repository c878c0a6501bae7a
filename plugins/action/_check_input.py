"""Checks the variables of a role's hosts, in a playbook that has not run our preflight."""

from __future__ import annotations

from ..plugin_utils._input_check import CheckAction
from ..plugin_utils._variables import InputError, Variables

# A task of these reads what the task before it did on other hosts.
_IN_STEP = {"pool_collector", "pool_health"}


class ActionModule(CheckAction):
    def act(self, _given: Variables) -> dict[str, object]:
        role, batch = self.task_vars["role_name"], self.task_vars["ansible_play_batch"]
        if role in _IN_STEP and len(batch) > 1 and self.do_hosts_run_ahead():
            raise InputError(
                f"{role} needs its hosts to wait for each other. Set strategy: linear on this play."
            )
        self.check(batch, skip_outsiders=False)
        return {}
