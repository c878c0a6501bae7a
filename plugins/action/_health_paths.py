"""Probes every collector and schedd from a host, and from those hosts every worker as well."""

from __future__ import annotations

from ..plugin_utils._fleet.report import as_diagnosis
from ..plugin_utils._internals import registered
from ..plugin_utils._paths import Callee, PathAction, Probed, needed_paths
from ..plugin_utils._variables import Variables


class ActionModule(PathAction):
    def act(self, given: Variables) -> Probed:
        name = self._task.args["diagnoses"]

        def daemons(host: str) -> dict[str, str]:
            health = as_diagnosis(registered(self.task_vars, host, name))["health"]
            return health["daemons"] if health else {}

        if as_diagnosis(self.task_vars[name])["health"] is None:
            return Probed(paths={}, unchecked=[])
        needed = needed_paths(self.host, self.pool.members)
        if self.own_kinds() != ["worker"]:
            in_play = set(self.task_vars["ansible_play_hosts_all"])
            needed = [each for each in needed if each[1] != "startd" or each[0] in in_play]
        callees = [Callee(host, daemon, daemons(host)) for host, daemon in needed]
        return self.probe(callees, given.poolnet_condor_config)
