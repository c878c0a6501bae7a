"""Hands the host's workload to the module of the same name."""

from __future__ import annotations

from ..module_utils._pool_sysctl.interface import Request, Result
from ..plugin_utils._node_action import NodeAction
from ..plugin_utils._variables import Variables


class ActionModule(NodeAction):
    def act(self, given: Variables) -> Result:
        state = self._task.args["state"]
        kinds = self.own_kinds() if state == "present" else []
        # Workers that are known only as a network may have no broker.
        is_brokered = (
            "submit" in kinds
            and self.whole_pool.has_only_brokered_workers()
            and not self.variables_of(self.host).pool_firewall_worker_networks
        )
        request = Request(
            state=state,
            condor_config=given.poolnet_condor_config,
            kinds=kinds,
            port=given.poolnet_port,
            running_jobs=given.poolnet_running_jobs,
            pool_size=(given.poolnet_pool_size or self.whole_pool.size)
            if state == "present"
            else 0,
            nat_idle_timeout=given.poolnet_nat_idle_timeout or 0,
            reserved_ports=given.pool_sysctl_reserved_ports,
            condor_settings=given.poolnet_condor_settings,
            free_outbound=given.pool_sysctl_free_outbound_ports,
            is_brokered=is_brokered,
            overrides=given.pool_sysctl_overrides,
        )
        return self.converge("_pool_sysctl", request, Result)
