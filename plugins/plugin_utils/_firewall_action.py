"""Makes a host's rules live, and keeps them only if a new connection to it still works."""

from __future__ import annotations

import contextlib
import time

from ansible.errors import AnsibleConnectionFailure

from ..module_utils._pool_firewall.interface import Request, Result
from ._node_action import ModuleError, NodeAction

_PATIENCE = 45  # seconds to keep trying after the node should have rolled back
_LOST = (
    "The rules in force are not the ones last kept, so the pool's port may be open or closed to"
    " all. Run again with the last settings that worked."
)


class FirewallAction(NodeAction):
    def apply(self, request: Request) -> Result:
        """Another run on the node gets its turn first."""
        while (result := self.converge("_pool_firewall", request, Result))["outcome"] == "busy":
            time.sleep(2)
        return result

    def confirm(self, request: Request, applied: Result, live_since: float) -> Result:
        request = {**request, "step": "confirm", "rollback": applied["rollback"]}
        request["action"] = applied["action"]
        seconds, outcome = request["rollback_seconds"], "It should have put the old rules back."
        while time.monotonic() < live_since + seconds + _PATIENCE:
            with contextlib.suppress(AnsibleConnectionFailure):
                self._connection.reset()  # A session that is already open proves nothing.
                kept = self.converge("_pool_firewall", request, Result)
                if kept["outcome"] == "done":
                    return kept
                if time.monotonic() < live_since + seconds / 2:  # too soon for the timer
                    raise ModuleError(
                        "another run changed this host's firewall before our rules were kept, so"
                        " they are gone. Let it finish, and run again."
                    )
                outcome = state_after_undoing(kept)
                break
            time.sleep(1)
        raise ModuleError(
            f"no new connection got through within {seconds} s of the new firewall rules, so they"
            f" were not kept. {outcome} Check that no pool_firewall_*_ports range holds the SSH"
            " port, or on a slow link raise pool_firewall_rollback_seconds."
        )


def state_after_undoing(result: Result) -> str:
    return _LOST if result["outcome"] == "lost" else "The old rules are back."
