"""Probes every collector and schedd from a host, and from those hosts every worker as well."""

from __future__ import annotations

from ..module_utils._cedar.sinful import Address, Sinful, find_sinful
from ..module_utils._ports import split_host_port
from ..module_utils._probe.prober import ANSWERED, CLOSED, DROPPED, REFUSED
from ..plugin_utils._fleet.cases import Diagnosis, as_diagnosis
from ..plugin_utils._internals import registered
from ..plugin_utils._paths import NO_SHARED_FAMILY, Callee, PathAction, Probed, needed_paths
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
        self._set_guesses_aside(callees, probed)
        own = _families(self._daemons(self.host).get("master", ""))
        for host, daemon, advertised in callees:
            # HTCondor dials a collector by name, and any other daemon as it advertises itself.
            theirs = _families(advertised.get(daemon, "")) if daemon != "collector" else set()
            if own and theirs and own.isdisjoint(theirs):
                probed["paths"][host] = {
                    "outcome": NO_SHARED_FAMILY,
                    "address": advertised[daemon].partition("?")[0][1:],
                    "meaning": "HTCondor uses only IPv4 on one, and only IPv6 on the other.",
                }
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

    def _set_guesses_aside(self, callees: list[Callee], probed: Probed) -> None:
        """Only the collector can say where to call a schedd whose host was not asked."""
        facts = self._diagnosis(self.host)["facts"]
        for host, daemon, advertised in () if facts and facts["is_welcome"] else callees:
            outcome = probed["paths"].get(host, {}).get("outcome")
            if daemon == "schedd" and not advertised and outcome in {CLOSED, REFUSED}:
                del probed["paths"][host]
                probed["unchecked"].append(
                    f"The path to {host}: no collector told this host where its schedd listens."
                )

    def _diagnosis(self, host: str) -> Diagnosis:
        return as_diagnosis(registered(self.task_vars, host, self._task.args["diagnoses"]))

    def _daemons(self, host: str) -> dict[str, str]:
        health = self._diagnosis(host)["health"]
        return health["daemons"] if health else {}

    def _other_address(self, callee: Callee, failed: str) -> Sinful | None:
        """The same daemon where its collector sees the host, or else at its public address."""
        facts = self._diagnosis(callee.host)["facts"]
        advertised = find_sinful(callee.advertised.get(callee.daemon, ""))
        if not facts or not advertised:
            return None
        for host in (facts["calls_from"], advertised.primary.host):
            # If it advertises both families and one fails, a firewall is the likelier cause.
            is_other_family = host in facts["chosen_by"] and (":" in host) != (":" in failed)
            if host not in {"", failed} and not is_other_family:
                endpoint = {"sock": advertised.endpoint} if advertised.endpoint else {}
                return Sinful(Address(host, advertised.primary.port), endpoint)
        return None


def _families(address: str) -> set[bool]:
    found = find_sinful(address)
    return {each.is_ipv6 for each in found.addresses} if found else set()
