"""Probes every collector and schedd from a host, and from those hosts every worker as well."""

from __future__ import annotations

from ..plugin_utils._action import PoolAction, Result
from ..plugin_utils._fleet.paths import HOST_RESULT, Callee, needed_paths, outcomes
from ..plugin_utils._variables import InputError


class ActionModule(PoolAction):
    def act(self) -> Result:
        callees, unchecked = [], []
        in_play = set(self.task_vars["ansible_play_hosts_all"])
        for host, daemon in needed_paths(self.variables.host, self.members):
            if daemon == "startd" and host not in in_play:
                continue
            known = self.task_vars["hostvars"][host].get(HOST_RESULT, {}).get("daemons", {})
            if address := known.get(daemon) or known.get("master"):
                callees.append(Callee(host, address))
            elif daemon != "startd":  # A worker with no address has a finding of its own.
                try:
                    callees.append(Callee(host, self.addresses()[host][0].partition("/")[0]))
                except InputError:
                    unchecked.append(f"The path to {host}: set poolnet_addresses on every host.")
        if not callees:
            return {"paths": {}, "unchecked": unchecked}
        result = self.on_node(
            "handoff",
            peers=[each.address for each in callees],
            timeout=self.variables["pool_smoke_timeout"],
        )
        if "probes" not in result:
            return {"paths": {}, "unchecked": [f"Paths to other hosts: {result.get('msg')}"]}
        return {"paths": outcomes(callees, result["probes"]), "unchecked": unchecked}
