"""Runs the health module with a host's variables. A failure to run it is a result, too."""

from __future__ import annotations

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..plugin_utils._action import Result
from ..plugin_utils._node_action import NodeAction, OldPythonError


class ActionModule(NodeAction):
    def act(self) -> Result:
        arguments = {
            "since": self.variables["pool_health_since"],
            "nat_idle_timeout": self.variables["poolnet_nat_idle_timeout"] or 0,
        }
        try:
            result = self.on_node("health", fail_on="never", **arguments)
        except (OldPythonError, AnsibleError) as error:
            if isinstance(error, AnsibleConnectionFailure):
                raise
            return {"msg": str(error)}
        if result.get("failed"):
            return {"msg": f"{result.get('msg', '')} {result.get('module_stderr', '')[-300:]}"}
        return result
