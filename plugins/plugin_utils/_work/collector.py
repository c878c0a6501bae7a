"""The layout of collectors: who runs which, who reports to which, and which may go."""

from __future__ import annotations

import functools

from ...module_utils._calls import Answer
from ...module_utils._pool_collector.interface import (
    BROKER,
    Request,
    Result,
    Step,
    child_endpoint,
    is_wanted,
)
from ...module_utils._text import name_a_few
from .._ansible.node_action import NodeAction
from .._inventory.children import child_of, possible_children
from .._run.journal import account_of
from .part import WATCH, Part

_WAITS: dict[Step, str] = {
    "provide": "for the new collectors to answer",
    "point": WATCH,
    "finish": "for the startd to advertise its new address, which takes it five minutes or more",
    "settle": "for the collectors that go to stop",
}


def _is_manager(action: NodeAction) -> bool:
    return "central_manager" in action.own_kinds()


def _request(action: NodeAction, step: Step) -> Request:
    wanted, pool, is_manager = action.wanted, action.whole_pool, _is_manager(action)
    is_present, managers = action.account.state == "present", pool.members["central_manager"]
    # What concerns both ends may have been set for the central managers alone.
    first = pool.variables_of(managers[0]) if is_present and managers and not is_manager else wanted
    children = wanted.pool_collector_children or first.pool_collector_children
    endpoints = []
    if is_manager:
        endpoints += [child_endpoint(number + 1) for number in range(children)]
        endpoints += [BROKER] * (is_present and pool.has_a_brokered_worker())
    elif action.own_kinds() == ["worker"]:
        endpoints += [child_of(action.host, children)] if children else []
        endpoints += [BROKER] * wanted.pool_collector_ccb
    return wanted.fill(
        Request,
        "pool_collector",
        step=step,
        endpoints=endpoints,
        needed={},
        query_workers=wanted.pool_collector_query_workers if is_manager else None,
        ad_lifetime=wanted.pool_collector_ad_lifetime or first.pool_collector_ad_lifetime,
        pool_size=wanted.poolnet_pool_size or pool.size,
    )


def _needed(action: NodeAction, *, is_foreseen: bool) -> dict[str, str]:
    """A worker that this run has not seen to may be using whatever it was ever given."""
    users: dict[str, list[str]] = {}
    for host in action.whole_pool.plain_workers():
        account = account_of(host, action.account.run)
        has_broker = None if not account else False if is_foreseen else account.has_broker
        uses = {BROKER, *possible_children(host)} if has_broker is None else [BROKER] * has_broker
        for each in uses:
            users.setdefault(each, []).append(host)
    return {each: name_a_few(hosts, 5) for each, hosts in users.items()}


def _question(action: NodeAction) -> Request:
    if not _is_manager(action):
        return _request(action, "point")
    return {**_request(action, "settle"), "needed": _needed(action, is_foreseen=True)}


def _steps_after(action: NodeAction, answer: Answer) -> list[str]:
    is_asked_for = is_wanted(_request(action, "point"))
    is_concerned = is_asked_for or answer["result"]["is_set_up"]
    if not (is_concerned and answer["differs"]):
        action.account.has_broker = answer["result"]["has_broker"]
    if not is_concerned:
        return []
    if _is_manager(action):
        return ["collector.provide"] * (is_asked_for and answer["differs"]) + ["collector.settle"]
    return ["collector.point"]


def _take(step: Step, action: NodeAction) -> None:
    request, account = _request(action, step), action.account
    if step == "settle":
        request["needed"] = _needed(action, is_foreseen=False)
    with action.waiting(_WAITS[step]):
        result = action.call("collector", request, Result)
    account.has_broker = result["has_broker"]
    if step == "point" and result["is_moving"]:
        account.todo.append("collector.finish")
    if step == "finish" and not result["has_broker"] and "shared_port" in account.parts:
        account.todo += ["shared_port"] * (account.state == "present")  # Ours can serve again.


PART = Part(
    _question,
    _steps_after,
    {f"collector.{step}": functools.partial(_take, step) for step in _WAITS},
    stops_all=_is_manager,
)
