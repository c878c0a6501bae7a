"""Sums up the batch's registered results."""

from __future__ import annotations

from ..plugin_utils._action import PoolAction, Result
from ..plugin_utils._story import tell


class ActionModule(PoolAction):
    def act(self) -> Result:
        name = self._task.args["of"]
        batch = self.task_vars["ansible_play_batch"]
        lines = tell({host: self.results_of(host, name)[0] for host in batch})
        return {"msg": lines, "_ansible_verbose_always": bool(lines)}
