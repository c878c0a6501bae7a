"""Probes a node's own daemons, and the collectors that it is configured to call."""

from __future__ import annotations

from ..module_utils._probe.prober import DROPPED, REFUSED
from ..plugin_utils._node_action import ModuleError
from ..plugin_utils._paths import PathAction
from ..plugin_utils._pool import servers_of
from ..plugin_utils._smoke import NodeResult, admission_advice, advertised_in
from ..plugin_utils._variables import Variables


class ActionModule(PathAction):
    def act(self, given: Variables) -> NodeResult:
        servers = servers_of(self.pool.members)
        if self._task.check_mode:
            return NodeResult(servers=[], advertised=None, said=["Check mode tests no handoff."])
        if self._task.args["staged"]:
            said = ["HTCondor is not running: nothing was tested."]
            return NodeResult(servers=servers, advertised=None, said=said)
        found = self.handoff(given.poolnet_condor_config, collectors=True)
        if found["failed"]:
            is_barred = any(each["outcome"] in {DROPPED, REFUSED} for each in found["collectors"])
            advice = f" {admission_advice(self.host, self.pool)}" if is_barred else ""
            raise ModuleError(found["msg"] + advice)
        said = [f"Not tested: {each}" for each in found["unchecked"]]
        return NodeResult(servers=servers, advertised=advertised_in(found), said=said)
