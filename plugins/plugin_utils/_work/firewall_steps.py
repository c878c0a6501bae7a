"""Makes a host's rules live, and keeps them only if a new connection to it still works."""

from __future__ import annotations

import contextlib
import time

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._pool_firewall.interface import Request, Result
from .._ansible.node_action import NodeAction
from .._errors import HostError

_PATIENCE = 45  # seconds to keep trying after the node should have rolled back
_LOST = (
    "The rules in force are not the ones last kept, so the pool's port may be open or closed to"
    " all. Run again with the last settings that worked."
)


def apply(action: NodeAction, request: Request) -> Result:
    """Another run on the node gets its turn first."""
    with action.waiting("for the firewall to take the rules, or for another run there to end"):
        while (result := action.call("firewall", request, Result))["outcome"] == "busy":
            time.sleep(2)
    return result


def confirm(action: NodeAction, request: Request, applied: Result, live_since: float) -> None:
    request = {**request, "step": "confirm", "rollback": applied["rollback"]}
    request["action"] = applied["action"]
    seconds, outcome = request["rollback_seconds"], "It should have put the old rules back."
    with action.waiting(f"for a new SSH login; the host undoes the new rules after {seconds} s"):
        while time.monotonic() < live_since + seconds + _PATIENCE:
            with contextlib.suppress(AnsibleConnectionFailure):
                action.reconnect()  # A session that is already open proves nothing.
                kept = action.call("firewall", request, Result)
                if kept["outcome"] == "done":
                    return
                if time.monotonic() < live_since + seconds / 2:  # too soon for the timer
                    raise HostError(
                        "another run changed this host's firewall before our rules were kept, so"
                        " they are gone. Let it finish, and run again."
                    )
                outcome = state_after_undoing(kept)
                break
            time.sleep(1)
    raise HostError(
        f"no new connection got through within {seconds} s of the new firewall rules, so they"
        f" were not kept. {outcome} Check that no pool_firewall_*_ports range holds the SSH"
        " port, or on a slow link raise pool_firewall_rollback_seconds."
    )


def state_after_undoing(result: Result) -> str:
    return _LOST if result["outcome"] == "lost" else "The old rules are back."
