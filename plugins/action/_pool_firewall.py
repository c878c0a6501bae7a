"""Applies a host's rules, and keeps them only if a new connection to it still works."""

from __future__ import annotations

import contextlib
import itertools
import time

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._pool_firewall.interface import Flow, Request, Result
from ..plugin_utils._flows import Admission, admission
from ..plugin_utils._node_action import ModuleError, NodeAction
from ..plugin_utils._variables import Variables

_PATIENCE = 45  # seconds to keep trying after the node should have rolled back


class ActionModule(NodeAction):
    def act(self, given: Variables) -> Result:
        state = self._task.args["state"]
        kinds = self.own_kinds() if state == "present" else []
        flows, sets = admission(given, kinds, self.pool) if kinds else Admission([], {})
        fails_fast = given.poolnet_fail_fast and "submit" in kinds
        request = Request(
            state=state,
            leaving=self._task.args.get("leaving", []),
            condor_config=given.poolnet_condor_config,
            step="apply",
            rollback="",
            rollback_seconds=given.pool_firewall_rollback_seconds,
            allow_cut_off=given.pool_firewall_allow_cut_off or state == "narrowed",
            kinds=kinds,
            flows=[Flow(protocol=f.protocol, ports=f.ports, peers=f.peers) for f in flows],
            sets={name: [*itertools.chain(*callers.values())] for name, callers in sets.items()},
            port=given.poolnet_port,
            backend=given.pool_firewall_backend,
            action=given.pool_firewall_action,
            chain=given.pool_firewall_chain or "",
            fail_fast=fails_fast,
            peer_ports=self.pool.workers_ports() if fails_fast else [],
        )
        if kinds and not request["sets"]["pool"]:
            self.notes.append(
                "The pool port admits nobody: the inventory has no central manager or submit node."
            )
        applied = self.converge("_pool_firewall", request, Result)
        if applied["outcome"] == "done":
            return applied
        return self._confirm({**request, "step": "confirm", "rollback": applied["rollback"]})

    def _confirm(self, request: Request) -> Result:
        seconds, outcome = request["rollback_seconds"], "It should have put the old rules back"
        deadline = time.monotonic() + seconds + _PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(AnsibleConnectionFailure):
                self._connection.reset()  # A session that is already open proves nothing.
                kept = self.converge("_pool_firewall", request, Result)
                if kept["outcome"] == "done":
                    return kept
                outcome = "The old rules are back"
                break
            time.sleep(1)
        raise ModuleError(
            f"no new connection got through within {seconds} s of the new firewall rules, so they"
            f" were not kept. {outcome}. Check that no pool_firewall_*_ports range holds the SSH"
            " port, or on a slow link raise pool_firewall_rollback_seconds."
        )
