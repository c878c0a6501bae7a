"""The firewall: works out whom a host admits."""

from __future__ import annotations

import itertools
import time
from collections.abc import Sequence

from ...module_utils._calls import Answer
from ...module_utils._members import all_hosts
from ...module_utils._pool_firewall.interface import REFUSALS, Flow, Request
from .._ansible.node_action import NodeAction
from .._inventory.flows import Admission, admission
from .._inventory.variables import let_go_patterns
from . import firewall_trial
from .firewall_elsewhere import note_who_lacks
from .firewall_steps import apply, confirm
from .part import Part


def _request(action: NodeAction, leaving: Sequence[str] | None = None) -> Request:
    state = action.account.state if leaving is None else "narrowed"
    kinds = action.own_kinds() if state == "present" else []
    wanted = action.given if kinds else action.given.for_removal()
    flows, sets = admission(wanted, kinds, action.whole_pool) if kinds else Admission([], {})
    fails_fast = wanted.poolnet_fail_fast and "submit" in kinds
    return wanted.fill(
        Request,
        "pool_firewall",
        state=state,
        leaving=leaving or [],
        step="apply",
        rollback="",
        allow_cut_off=wanted.pool_firewall_allow_cut_off or state == "narrowed",
        let_go=action.pool.networks_in(wanted, "pool_firewall_let_go") if kinds else [],
        let_go_patterns=let_go_patterns(wanted),
        is_whole_pool=wanted.poolnet_members_file is not None,
        kinds=kinds,
        flows=[Flow(protocol=f.protocol, ports=f.ports, peers=f.peers) for f in flows],
        sets={name: [*itertools.chain(*callers.values())] for name, callers in sets.items()},
        action=wanted.pool_firewall_action or "",
        chain=wanted.pool_firewall_chain or "",
        fail_fast=fails_fast,
        peer_ports=action.whole_pool.workers_ports() if fails_fast else [],
    )


def _question(action: NodeAction) -> Request:
    request, has_file = _request(action), action.given.poolnet_members_file
    if request["kinds"] and not request["sets"]["pool"]:
        action.note(
            "inventory",
            "The pool port admits nobody: the inventory has no central manager or submit node.",
        )
    if request["kinds"] and has_file and action.host not in all_hosts(action.whole_pool.members):
        action.note(
            "inventory",
            "poolnet_members_file lacks this host, so its peers admit it only as part of a"
            " network. Export the file again.",
        )
    return request


def _steps_after(action: NodeAction, answer: Answer) -> list[str]:
    if answer["result"]["action"]:
        action.account.is_enforcing = answer["result"]["action"] in REFUSALS
    if newly_admitted := answer["result"]["newly_admitted"]:
        note_who_lacks(action, newly_admitted)
    return ["firewall"]


def change(action: NodeAction, leaving: Sequence[str] | None = None) -> dict[str, object]:
    """With `leaving`, only those networks are taken out of the rules that the host has."""
    request = _request(action, leaving)
    applied = apply(action, request)
    if applied["trial"]:
        action.account.notes.pop("firewall", None)  # The trial gives them again.
        return {"turns": firewall_trial.plan_trial(action, request, applied["trial"])}
    if applied["outcome"] == "unconfirmed":
        confirm(action, request, applied, time.monotonic())
    return {}


PART = Part(
    _question,
    _steps_after,
    {"firewall": change, firewall_trial.STEP: firewall_trial.take_turn},
    stops_all=lambda _action: True,  # Each host knows of callers and peers that no other does.
)
