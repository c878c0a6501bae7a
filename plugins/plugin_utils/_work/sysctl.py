"""Tuning: the host's workload, as the inventory tells it."""

from __future__ import annotations

from ...module_utils._pool_sysctl.interface import Request
from .._ansible.node_action import NodeAction
from .part import WATCH, Part


def _request(action: NodeAction) -> Request:
    wanted, state = action.wanted, action.account.state
    kinds = action.own_kinds() if state == "present" else []
    return wanted.fill(
        Request,
        "pool_sysctl",
        state=state,
        kinds=kinds,
        pool_size=(wanted.poolnet_pool_size or action.whole_pool.size) if kinds else 0,
        nat_idle_timeout=wanted.poolnet_nat_idle_timeout or 0,
        free_outbound=wanted.pool_sysctl_free_outbound_ports,
        # Workers that are known only as a network may have no broker.
        is_brokered="submit" in kinds
        and action.whole_pool.has_only_brokered_workers()
        and not wanted.pool_firewall_worker_networks,
    )


def _change(action: NodeAction) -> None:
    with action.waiting(WATCH):
        action.call("sysctl", _request(action), dict)


PART = Part(_request, lambda _action, _answer: ["sysctl"], {"sysctl": _change})
