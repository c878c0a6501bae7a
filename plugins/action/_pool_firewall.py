"""Applies a host's rules, and keeps them only if a new connection to it still works."""

from __future__ import annotations

import contextlib
import time

from ansible.errors import AnsibleConnectionFailure

from ..plugin_utils._action import Result
from ..plugin_utils._flows import admission
from ..plugin_utils._node_action import NodeAction

_PATIENCE = 45  # seconds to keep trying after the node should have rolled back


class ActionModule(NodeAction):
    def act(self) -> Result:
        seconds = self.variables["pool_firewall_rollback_seconds"]
        arguments: Result = {
            "state": self.state,
            "step": "apply",
            "rollback_seconds": seconds,
            "allow_cut_off": self.variables["pool_firewall_allow_cut_off"],
        }
        if self.state == "present":
            arguments |= self._rules()
        applied = self.on_node("_pool_firewall", **arguments)
        if "notes" in applied and "sets" in arguments and not arguments["sets"]["pool"]:
            applied["notes"].append(
                "The pool port admits nobody: the inventory has no central manager or submit node."
            )
        if applied.get("failed") or applied["outcome"] == "done":
            return applied
        kept = self._confirm(
            {**arguments, "step": "confirm", "rollback": applied["rollback"]}, seconds
        )
        if kept and kept.get("failed"):
            return kept
        if kept is None or kept["outcome"] == "rolled_back":
            outcome = "The old rules are back" if kept else "It should have put the old rules back"
            return {
                "failed": True,
                "msg": f"{self.variables.host}: no new connection got through within {seconds} s of"
                f" the new firewall rules, so they were not kept. {outcome}. Check that no"
                " pool_firewall_*_ports range holds the SSH port, or on a slow link raise"
                " pool_firewall_rollback_seconds.",
            }
        return applied | kept | {key: applied[key] + kept[key] for key in ("changes", "notes")}

    def _rules(self) -> Result:
        self.own_kinds()
        kinds, flows, sets = admission(self.variables, self.pool)
        return {
            "kinds": kinds,
            "flows": [flow._asdict() for flow in flows],
            "sets": {
                name: [network for networks in callers.values() for network in networks]
                for name, callers in sets.items()
            },
            "port": self.variables["poolnet_port"],
            "backend": self.variables["pool_firewall_backend"],
            "action": self.variables["pool_firewall_action"],
            "chain": self.variables["pool_firewall_chain"] or "",
        }

    def _confirm(self, arguments: Result, seconds: int) -> Result | None:
        deadline = time.monotonic() + seconds + _PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(AnsibleConnectionFailure):
                self._connection.reset()  # A session that is already open proves nothing.
                return self.on_node("_pool_firewall", **arguments)
            time.sleep(1)
        return None
