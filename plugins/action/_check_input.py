"""Checks the variables of a role's hosts, in a playbook that has not run our preflight."""

from __future__ import annotations

from ..plugin_utils._input_check import CheckAction
from ..plugin_utils._variables import Variables


class ActionModule(CheckAction):
    def act(self, _given: Variables) -> dict[str, object]:
        self.check(self.task_vars["ansible_play_batch"], skip_outsiders=False)
        return {}
