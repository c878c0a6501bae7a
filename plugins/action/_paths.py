"""Lists the handoffs that the smoke test tries between hosts: a few for each node."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._action import PoolAction, Result

_LOCAL_RESULT = "__pool_smoke_local"
_DAEMONS = {"central_manager": "collector", "submit": "schedd", "worker": "startd"}


class ActionModule(PoolAction):
    _requires_connection = False

    def act(self) -> Result:
        batch = set(self.task_vars["ansible_play_batch"])
        servers = list(dict.fromkeys(self.members["central_manager"] + self.members["submit"]))
        found: dict[str, Any] = {
            host: self.task_vars["hostvars"][host].get(_LOCAL_RESULT, {}) for host in batch
        }
        found |= {each["item"]: each for each in self._task.args.get("visited", ())}
        tested = {host for host in batch if not found[host].get("skipped")}
        workers = [host for host in self.members["worker"] if host in tested]
        return {
            "timeout": self.variables["pool_smoke_timeout"],
            "servers": servers,
            "to_servers": [
                peer
                for kind in ("central_manager", "submit")
                for host in self.members[kind]
                if host in found and not found[host].get("skipped")
                for peer in self._peers(host, kind, found[host])
            ],
            "to_workers": [
                peer for host in workers for peer in self._peers(host, "worker", found[host])
            ],
        }

    def _peers(self, host: str, kind: str, result: Result) -> list[str]:
        probes = result.get("probes", ())
        for daemon in (_DAEMONS[kind], "master"):
            if known := {each["advertised"] for each in probes if each["daemon"] == daemon} - {""}:
                return sorted(known)
        # Ansible could not ask the host itself, so the probe asks the collector about it.
        return [network.partition("/")[0] for network in self.addresses()[host][:1]]
