"""Runs the test jobs from a submit node, and says what came of them."""

from __future__ import annotations

import json

from ..module_utils._pool_smoke.interface import Request, Result
from ..module_utils._text import name_a_few
from ..plugin_utils._internals import registered
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._variables import Variables


class ActionModule(NodeAction):
    def act(self, given: Variables) -> dict[str, object]:
        self.host = str(self._task.delegate_to)  # An error is the submit node's.
        startds = {
            host: registered(self.task_vars, host, self._task.args["nodes"]).get("advertised") or {}
            for host in self._task.args["workers"]
            if host in self.task_vars["ansible_play_batch"]
        }
        request = Request(
            condor_config=self.variables_of(self.host).poolnet_condor_config,
            user=given.pool_smoke_job_user or "",
            workers={host: daemons.get("startd", "") for host, daemons in startds.items()},
            commands=given.pool_smoke_job_commands,
            timeout=given.pool_smoke_job_timeout,
        )
        found = self.call("_smoke_job", {"request": json.dumps(request)}, Result)
        untested: dict[str, list[str]] = {}
        for host, why in found["untested"].items():
            untested.setdefault(why, []).append(host)
        said = [f"{name_a_few(hosts, 3)}: Not tested: {why}." for why, hosts in untested.items()]
        if passed := name_a_few(found["passed"], 3):
            said.insert(0, f"{passed}: A job from {self.host} took a file there and back.")
        return {"said": said or ["No job ran."], "broken": found["broken"]}
