"""Probes each collector and schedd from a node, and judges its paths in both directions."""

from __future__ import annotations

from ..plugin_utils._node_action import ModuleError
from ..plugin_utils._paths import Callee, PathAction, server_daemons
from ..plugin_utils._pool import kinds_of
from ..plugin_utils._smoke import NodeResult, ServerResult, admission_advice, judge
from ..plugin_utils._variables import Variables


class ActionModule(PathAction):
    def act(self, given: Variables) -> dict[str, object]:
        node: NodeResult = self.task_vars[self._task.args["node"]]
        self.notes += node["said"]
        if node["advertised"] is None:
            return {}
        items = self.task_vars[self._task.args["servers"]]["results"]
        servers: dict[str, ServerResult] = items[-1]["servers"] if items else {}
        callees = [
            Callee(server, daemon, advertised)
            for server, daemon in server_daemons(self.pool.members).items()
            if (advertised := servers[server]["advertised"]) is not None
        ]
        outward = self.probe(callees, given.poolnet_condor_config)
        is_worker = "worker" in kinds_of(self.task_vars, self.pool.group_names)
        managers = self.pool.members["central_manager"]
        verdict = judge(self.host, outward, servers, managers, is_worker=is_worker)
        # A server that has not had its turn still has the rules of the last run.
        if verdict.barred_by and verdict.barred_by.difference(self.task_vars["ansible_play_batch"]):
            raise ModuleError(f"{verdict.failure} {admission_advice(self.host, self.pool)}")
        if verdict.failure:
            raise ModuleError(verdict.failure)
        self.notes += verdict.notes
        return {}
