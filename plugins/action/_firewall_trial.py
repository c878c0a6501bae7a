"""Lets a peer's call decide on rules that the node could not judge by reading its own.

Only a loop with delegate_to reaches a peer. Its items are the node, which makes the rules live
under the rollback; a few peers, which call it; and the node again, which keeps or undoes them.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict, cast

from ansible.errors import AnsibleError

from ..module_utils._cedar.sinful import Address
from ..module_utils._pool_firewall.interface import Request, Result, Trial
from ..module_utils._probe.prober import DROPPED, REFUSED, UNCHECKED
from ..module_utils._text import name_a_few
from ..plugin_utils._firewall_action import FirewallAction, state_after_undoing
from ..plugin_utils._internals import registered
from ..plugin_utils._node_action import ModuleError, OldPythonError
from ..plugin_utils._paths import PathAction
from ..plugin_utils._variables import InputError, Variables


class _Plan(TypedDict):
    request: Request
    trial: Trial
    addresses: list[str]


@dataclass
class _Progress:
    applied: Result
    live_since: float
    got_in: dict[str, bool] = field(default_factory=dict)  # by the peer that called


# One process runs all the items of a loop, so this lasts from the first item to the last.
_started: list[_Progress] = []


class ActionModule(FirewallAction, PathAction):
    def act(self, _given: Variables) -> Mapping[str, object]:
        plan = cast("_Plan", registered(self.task_vars, self.host, self._task.args["plan"]))
        if self._task.args["turn"] == "first":
            applied = self.apply({**plan["request"], "step": "try"})
            _started[:] = [_Progress(applied, time.monotonic())] * bool(applied["rollback"])
        elif _started and self._task.args["turn"] == "last":
            return self._decide(plan, _started.pop())
        elif _started and not any(_started[0].got_in.values()):
            self._call(plan, _started[0])
        return {}

    def _call(self, plan: _Plan, progress: _Progress) -> None:
        peer = str(self._task.delegate_to)
        if time.monotonic() - progress.live_since > plan["request"]["rollback_seconds"] / 2:
            return
        targets = [str(Address(each, plan["trial"]["port"])) for each in plan["addresses"]]
        try:
            config = self.variables_of(peer).poolnet_condor_config
            probes = self.handoff(config, targets)["probes"] if targets else []
        except (AnsibleError, OldPythonError, InputError):
            return  # Some node is always down.
        if outcomes := {each["outcome"] for each in probes} - {UNCHECKED}:
            progress.got_in[peer] = bool(outcomes - {DROPPED, REFUSED})

    def _decide(self, plan: _Plan, progress: _Progress) -> Result:
        request, trial, got_in = plan["request"], plan["trial"], progress.got_in
        doubts = name_a_few(trial["doubts"], 3)
        if any(got_in.values()) or not (got_in or trial["is_move"]):
            self.notes.append(
                f"A call from {max(got_in, key=got_in.__getitem__)} got through {doubts}."
                if got_in
                else f"Not checked: whether {doubts} admits the pool. No peer could call."
            )
            return self.confirm(request, progress.applied, progress.live_since)
        undo: Request = {**request, "step": "undo", "rollback": progress.applied["rollback"]}
        what = f"no call from {name_a_few(got_in, 3)} got" if got_in else "no peer could try to get"
        raise ModuleError(
            f"{what} through to port {trial['port']} under the new rules, so they were not kept."
            f" {state_after_undoing(self.apply(undo))} The likely cause is {doubts}: open the"
            " pool's ports there, or name it in pool_firewall_chain."
        )
