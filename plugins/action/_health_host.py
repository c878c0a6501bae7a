"""Diagnoses a host with its variables. A failure to do so is a result, too."""

from __future__ import annotations

import json
import time

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..module_utils._pool_health.interface import FleetRequest, FleetResult
from ..plugin_utils._fleet.cases import Diagnosis
from ..plugin_utils._node_action import ModuleError, NodeAction
from ..plugin_utils._pool import kinds_of
from ..plugin_utils._variables import Variables


class ActionModule(NodeAction):
    def act(self, given: Variables) -> Diagnosis:
        kinds = kinds_of(self.task_vars, self.pool.group_names)
        request = FleetRequest(
            condor_config=given.poolnet_condor_config,
            since=given.pool_health_since,
            nat_idle_timeout=given.poolnet_nat_idle_timeout,
            timeout=given.pool_smoke_timeout,
            with_roster="central_manager" in kinds or self._stands_in_for_a_manager(),
        )
        before = time.time()
        try:
            found = self.call("_health_host", {"request": json.dumps(request)}, FleetResult)
        except ModuleError as error:
            why = f"{error} {str(error.result.get('module_stderr', ''))[-300:]}"
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            why = str(error)
        else:
            asked = [before, time.time()]
            return Diagnosis(health=found["health"], facts=found["facts"], asked=asked, msg="")
        return Diagnosis(health=None, facts=None, asked=[], msg=why)

    def _stands_in_for_a_manager(self) -> bool:
        """Where the play has none, its last host asks: that is a submit node, if it has one."""
        hosts = self.task_vars["ansible_play_hosts_all"]
        return self.host == hosts[-1] and set(hosts).isdisjoint(
            self.pool.members["central_manager"]
        )
