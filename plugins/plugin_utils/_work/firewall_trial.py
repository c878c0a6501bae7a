"""Lets a peer's call decide on rules that the node could not judge by reading its own.

Only a loop with delegate_to reaches a peer. Its items are the node, which makes the rules live
under the rollback; a few peers, which call it; and the node again, which keeps or undoes them.
"""

from __future__ import annotations

import time
from typing import TypedDict

from ansible.errors import AnsibleError

from ...module_utils._cedar.sinful import Address
from ...module_utils._members import servers_of
from ...module_utils._pool_firewall.interface import Request, Result, Trial
from ...module_utils._probe.interface import Probed
from ...module_utils._probe.prober import DROPPED, REFUSED
from ...module_utils._text import name_a_few
from .._ansible.node_action import NodeAction
from .._errors import HostError, InputError
from .._inventory.retirement import single_addresses
from .._run.journal import Record
from .firewall_steps import apply, confirm, state_after_undoing
from .paths import paths_request

STEP = "firewall.trial"
_CALLERS = 3


class _Progress(TypedDict):
    request: Request
    trial: Trial
    applied: Result | None
    live_since: float
    got_in: dict[str, bool]  # by the peer that called


_PROGRESS = Record[_Progress]("trial")


def plan_trial(action: NodeAction, request: Request, trial: Trial) -> list[str]:
    """The hosts that act, in turn."""
    host, members = action.host, action.pool.members
    servers = [each for each in servers_of(members) if each != host]
    workers = [] if request["kinds"] == ["worker"] else [h for h in members["worker"] if h != host]
    _PROGRESS.put(
        _Progress(request=request, trial=trial, applied=None, live_since=0, got_in={}), host
    )
    action.account.todo.append(STEP)
    return [host, *list(dict.fromkeys([*workers[:1], *servers, *workers]))[:_CALLERS], host]


def take_turn(action: NodeAction) -> None:
    if not (progress := _PROGRESS.get(action.host)):
        return
    if progress["applied"] is None:
        applied = apply(action, {**progress["request"], "step": "try"})
        progress["applied"], progress["live_since"] = applied, time.monotonic()
        if not applied["rollback"]:
            return
    elif action.node == action.host:
        _decide(action, progress, progress["applied"])
        return
    elif not any(progress["got_in"].values()):
        _call(action, progress)
    _PROGRESS.put(progress, action.host)
    action.account.todo.append(STEP)


def _call(action: NodeAction, progress: _Progress) -> None:
    request, port = progress["request"], progress["trial"]["port"]
    own = single_addresses(action.whole_pool.addresses(request["kinds"][0]).get(action.host, []))
    if not own or time.monotonic() - progress["live_since"] > request["rollback_seconds"] / 2:
        return
    try:
        asked = paths_request(action, {each: str(Address(each, port)) for each in own})
        paths = action.call("paths", asked, Probed)["paths"]
    except (AnsibleError, HostError, InputError):
        return  # Some node is always down.
    if outcomes := {each["outcome"] for each in paths.values()}:
        progress["got_in"][action.node] = bool(outcomes - {DROPPED, REFUSED})


def _decide(action: NodeAction, progress: _Progress, applied: Result) -> None:
    request, trial, got_in = progress["request"], progress["trial"], progress["got_in"]
    doubts = name_a_few(trial["doubts"], 3)
    if any(got_in.values()) or not (got_in or trial["is_move"]):
        action.note(
            "firewall",
            f"A call from {max(got_in, key=got_in.__getitem__)} got through {doubts}."
            if got_in
            else f"Not checked: whether {doubts} admits the pool. No peer could call.",
        )
        confirm(action, request, applied, progress["live_since"])
        return
    undone = apply(action, {**request, "step": "undo", "rollback": applied["rollback"]})
    what = f"no call from {name_a_few(got_in, 3)} got" if got_in else "no peer could try to get"
    raise HostError(
        f"{what} through to port {trial['port']} under the new rules, so they were not kept."
        f" {state_after_undoing(undone)} The likely cause is {doubts}: open the pool's ports there,"
        " or name it in pool_firewall_chain."
    )
