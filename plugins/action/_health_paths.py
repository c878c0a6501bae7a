"""Probes every collector and schedd from a host, and from those hosts every worker as well."""

from __future__ import annotations

from ..plugin_utils._action import Result
from ..plugin_utils._fleet.report import HOST_RESULT
from ..plugin_utils._paths import Callee, PathAction, needed_paths


class ActionModule(PathAction):
    def act(self) -> Result:
        if "findings" not in self.task_vars[HOST_RESULT]:
            return {"msg": "The host could not be diagnosed."}
        needed = needed_paths(self.variables.host, self.pool.members)
        if self.own_kinds() != ["worker"]:
            in_play = set(self.task_vars["ansible_play_hosts_all"])
            needed = [each for each in needed if each[1] != "startd" or each[0] in in_play]
        return self.probe(
            [
                Callee(host, daemon, self.results_of(host, HOST_RESULT)[0].get("daemons", {}))
                for host, daemon in needed
            ]
        )
