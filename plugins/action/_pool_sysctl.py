"""Hands the host's workload to the module of the same name."""

from __future__ import annotations

from ..plugin_utils._action import Result
from ..plugin_utils._node_action import NodeAction


class ActionModule(NodeAction):
    def act(self) -> Result:
        return self.on_node(
            "_pool_sysctl",
            state=self.state,
            kinds=self.own_kinds(),
            port=self.variables["poolnet_port"],
            running_jobs=self.variables["poolnet_running_jobs"],
            pool_size=self.variables["poolnet_pool_size"] or self.pool.size,
            nat_idle_timeout=self.variables["poolnet_nat_idle_timeout"] or 0,
            reserved_ports=self.variables["pool_sysctl_reserved_ports"],
            overrides=self.variables["pool_sysctl_overrides"],
        )
