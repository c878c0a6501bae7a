"""Drains a worker that is to leave the pool. In a later task, waits for its jobs and stops it."""

from __future__ import annotations

import time

from ..module_utils._text import counted
from ..plugin_utils._drain_action import DrainAction
from ..plugin_utils._internals import registered
from ..plugin_utils._variables import Variables


class ActionModule(DrainAction):
    def act(self, given: Variables) -> dict[str, object]:
        if "drained" not in self._task.args:
            self.take(self.request("drain"))
            return {"deadline": time.time() + given.poolnet_drain_timeout}
        deadline = registered(self.task_vars, self.host, self._task.args["drained"])["deadline"]
        self.repeat(self.request("wait"), lambda result: not result["jobs"], deadline)
        left = self.take({**self.request("stop"), "evict": given.poolnet_retire_evict})
        if left["is_draining"]:
            self.notes.append(
                f"It still has {counted(left['jobs'], 'job')}, and takes no new ones. Run"
                " retire.yml again, with poolnet_retire_evict=true if need be, or site.yml to keep"
                " it."
            )
        elif left["jobs"]:
            self.notes.append(f"It would wait for {counted(left['jobs'], 'job')}.")
        return {"is_stopped": not left["is_draining"]}
