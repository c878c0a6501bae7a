"""Checks the inventory, and leaves the order of the hosts for the _rollout lookup."""

from __future__ import annotations

from ansible.utils.display import Display

from ..plugin_utils._action import PoolAction, Result
from ..plugin_utils._preflight import Preflight


class ActionModule(PoolAction):
    def act(self) -> Result:
        self.memo.clear()
        preflight = Preflight(self.task_vars["groups"], self.variables_of, self.memo)
        purpose = self._task.args["purpose"]
        preflight.check(self.task_vars["ansible_play_hosts_all"], addresses=purpose == "site")
        for doubt in preflight.doubts.values():
            Display().warning(doubt)
        hosts = preflight.hosts()
        first = self.variables_of(hosts[0]) if hosts else self.variables
        if purpose == "health":
            hosts = preflight.hosts(first["pool_health_sample"])
        self.memo.once("rollout", lambda: {"hosts": hosts, "batches": first["poolnet_batches"]})
        return {}
