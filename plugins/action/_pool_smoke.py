"""The smoke test's three steps. A broken path between a server and a worker fails the worker."""

from __future__ import annotations

from collections.abc import Mapping

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._probe.prober import ANSWERED, DROPPED, REFUSED
from ..module_utils._text import counted
from ..plugin_utils._action import Result
from ..plugin_utils._node_action import OldPythonError
from ..plugin_utils._paths import BEHIND_CCB, Callee, Path, PathAction, server_daemons
from ..plugin_utils._pool import servers_of

_OWN = "__pool_smoke_own"
_FROM_SERVERS = "__pool_smoke_from_servers"
_FAILURES_IN_MESSAGE = 5


class ActionModule(PathAction):
    def act(self) -> Result:
        steps = {"own": self._own, "from_server": self._from_server, "paths": self._paths}
        return steps[self._task.args["step"]]()

    def _own(self) -> Result:
        servers = servers_of(self.pool.members)
        if self._task.check_mode:
            return {"servers": [], "untested": "Check mode tests no handoff."}
        if self.task_vars.get("__shared_port_result", {}).get("staged"):
            return {"servers": servers, "untested": "HTCondor is not running: nothing was tested."}
        result = self._probe_own_daemons()
        if result.get("failed"):
            return {key: result[key] for key in result if key != "probes"}
        return {"servers": servers, "advertised": _advertised(result)}

    def _from_server(self) -> Result:
        """On a submit node or central manager, which may be outside the batch and the limit."""
        batch = {
            host: self.results_of(host, _OWN)[0] for host in self.task_vars["ansible_play_batch"]
        }
        tested = {host: own["advertised"] for host, own in batch.items() if "advertised" in own}
        server = self._node
        if not tested:
            return {}
        workers = [
            host for host in self.pool.members["worker"] if host in tested and host != server
        ]
        try:
            own = batch.get(server) or {"advertised": _advertised(self._probe_own_daemons())}
            probed = self.probe([Callee(host, "startd", tested[host]) for host in workers])
        except (AnsibleConnectionFailure, OldPythonError):
            return {"advertised": {}, "unchecked": ["Ansible cannot run a module there."]}
        return probed | {key: own[key] for key in own.keys() & {"advertised"}}

    def _paths(self) -> Result:
        host, own = self.variables.host, self.task_vars[_OWN]
        if "untested" in own:
            return {"notes": [own["untested"]]}
        servers = {each["item"]: each for each in self.task_vars[_FROM_SERVERS].get("results", ())}
        daemons = server_daemons(self.pool.members)
        outward = self.probe(
            [
                Callee(server, daemon, servers[server]["advertised"])
                for server, daemon in daemons.items()
                if "advertised" in servers[server]
            ]
        )
        paths = {(host, server): path for server, path in outward["paths"].items()}
        notes = [f"Not tested: {each}" for each in outward["unchecked"]]
        notes += [
            f"Not tested: the path to {server}, where HTCondor is not running."
            for server in daemons
            if "advertised" not in servers[server]
        ]
        if "worker" in self.pool.kinds_of(self.variables):
            for server in filter(host.__ne__, daemons):
                if path := servers[server].get("paths", {}).get(host):
                    paths[server, host] = path
                else:
                    why = " ".join(servers[server].get("unchecked", ()))
                    notes.append(f"Not tested: the path from {server}. {why}".strip())
        return _judged(host, paths, notes, self._advice(outward["paths"]))

    def _advice(self, outward: Mapping[str, Path]) -> list[str]:
        """A server that has not had its turn still has the rules of the last run."""
        barred = [name for name, path in outward.items() if path["outcome"] in {DROPPED, REFUSED}]
        if not barred or set(barred) <= set(self.task_vars["ansible_play_batch"]):
            return []
        servers = ",".join(self.pool.group_names[kind] for kind in ("central_manager", "submit"))
        command = f"site.yml --tags firewall --limit {servers}"
        return [f"If {self.variables.host} is new to the pool, admit it first: {command}"]

    def _probe_own_daemons(self) -> Result:
        return self.on_node("handoff", timeout=self.variables["pool_smoke_timeout"])


def _advertised(result: Result) -> dict[str, str]:
    return {each["daemon"]: each["advertised"] for each in result.get("probes", ())}


def _judged(
    host: str, paths: Mapping[tuple[str, str], Path], notes: list[str], advice: list[str]
) -> Result:
    broken = [
        f"{caller} cannot reach {callee} at {path['address']}: {path['outcome']}. {path['meaning']}"
        for (caller, callee), path in paths.items()
        if path["outcome"] not in {ANSWERED, BEHIND_CCB}
    ]
    if broken:
        return {"failed": True, "msg": " ".join(broken[:_FAILURES_IN_MESSAGE] + advice)}
    behind_ccb = (ends[1] for ends, path in paths.items() if path["outcome"] == BEHIND_CCB)
    notes += [
        f"Not tested: the path to {'it' if callee == host else callee}, which is behind CCB."
        for callee in behind_ccb
    ]
    answered = counted(sum(path["outcome"] == ANSWERED for path in paths.values()), "path")
    return {"notes": [f"Handoffs were answered on the node and on {answered}.", *notes]}
