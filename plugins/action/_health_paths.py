"""Probes every collector and schedd from a host, and from those hosts every worker as well."""

from __future__ import annotations

from ..module_utils._cedar.sinful import Address, Sinful, find_sinful
from ..module_utils._ports import split_host_port
from ..module_utils._probe.prober import ANSWERED, CLOSED, DROPPED, REFUSED
from ..plugin_utils._fleet.cases import Diagnosis, as_diagnosis
from ..plugin_utils._internals import registered
from ..plugin_utils._paths import Callee, PathAction, Probed, needed_paths
from ..plugin_utils._variables import Variables


class ActionModule(PathAction):
    full_size = True

    def act(self, given: Variables) -> Probed:
        if as_diagnosis(self.task_vars[self._task.args["diagnoses"]])["health"] is None:
            return Probed(paths={}, unchecked=[])
        needed = needed_paths(self.host, self.pool.members)
        if self.own_kinds() != ["worker"]:
            in_play = set(self.task_vars["ansible_play_hosts_all"])
            needed = [each for each in needed if each[1] != "startd" or each[0] in in_play]
        callees = [Callee(host, daemon, self._daemons(host)) for host, daemon in needed]
        probed = self.probe(callees, given.poolnet_condor_config)
        others = {
            callee.host: other
            for callee in callees
            if (path := probed["paths"].get(callee.host))
            if path["outcome"] in {DROPPED, REFUSED, CLOSED}
            if (other := self._other_address(callee, split_host_port(path["address"])[0]))
        }
        again = [Callee(host, "", {"master": str(other)}) for host, other in others.items()]
        for host, path in self.probe(again, given.poolnet_condor_config)["paths"].items():
            if path["outcome"] == ANSWERED:
                probed["paths"][host]["answers_at"] = others[host].primary.host
        return probed

    def _diagnosis(self, host: str) -> Diagnosis:
        return as_diagnosis(registered(self.task_vars, host, self._task.args["diagnoses"]))

    def _daemons(self, host: str) -> dict[str, str]:
        health = self._diagnosis(host)["health"]
        return health["daemons"] if health else {}

    def _other_address(self, callee: Callee, failed: str) -> Sinful | None:
        """The same daemon, where its collector sees the host. That tells a wrong address apart."""
        facts = self._diagnosis(callee.host)["facts"]
        advertised = find_sinful(callee.advertised.get(callee.daemon, ""))
        if not facts or not advertised or facts["calls_from"] in {"", failed}:
            return None
        if facts["calls_from"] in facts["chosen_by"] and (":" in failed) != (
            ":" in facts["calls_from"]
        ):
            return None  # It advertises both families, and a firewall stops one.
        address = Address(facts["calls_from"], advertised.primary.port)
        return Sinful(address, {"sock": advertised.endpoint})
