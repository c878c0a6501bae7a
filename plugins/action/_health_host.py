"""Runs the health module with a host's variables. A failure to run it is a result, too."""

from __future__ import annotations

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..module_utils._pool_health.interface import HealthRequest, HealthResult
from ..plugin_utils._fleet.report import Diagnosis
from ..plugin_utils._node_action import ModuleError, NodeAction
from ..plugin_utils._variables import Variables


class ActionModule(NodeAction):
    def act(self, given: Variables) -> Diagnosis:
        request = HealthRequest(
            condor_config=given.poolnet_condor_config,
            log_dir=None,
            since=given.pool_health_since,
            fail_on="never",
            nat_idle_timeout=given.poolnet_nat_idle_timeout,
        )
        try:
            return Diagnosis(health=self.call("health", request, HealthResult), msg="")
        except ModuleError as error:
            stderr = str(error.result.get("module_stderr", ""))
            return Diagnosis(health=None, msg=f"{error} {stderr[-300:]}")
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            return Diagnosis(health=None, msg=str(error))
