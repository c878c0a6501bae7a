"""One fault, composed of where, what, which way, which flows and how long."""

from __future__ import annotations

from collections.abc import Mapping
from random import Random
from typing import TypeVar

from msgspec.structs import replace

from ..plan import Act, Host, Pool, Scope

_Choice = TypeVar("_Choice")
_SCOPES: dict[Scope, int] = {"worker": 50, "pair": 22, "rack": 10, "server": 14, "service": 4}
_ON_ANY_PATH = {"drop": 20, "reject": 6, "reset": 6, "loss": 10, "rate": 8, "size": 7, "route": 5}
_ON_A_LINK = {"delay": 6, "unplug": 5, "neighbour": 5}
_ON_A_NODE = {"names_gone": 3, "names_slow": 3, "killed": 7, "stopped": 7, "disk_full": 6}
_WHAT: dict[Scope, dict[str, int]] = {
    "worker": _ON_ANY_PATH | _ON_A_LINK | _ON_A_NODE | {"starter_exits": 3},
    "server": _ON_ANY_PATH | _ON_A_LINK | _ON_A_NODE,
    "rack": _ON_ANY_PATH | {"delay": 6, "unplug": 8},
    "pair": _ON_ANY_PATH,
    "service": {"drop": 1, "service_down": 1},
}
_AMOUNTS = {
    "loss": (5, 10, 20, 40),
    "rate": (10, 30, 100),
    "size": (600, 1000, 1400),
    "delay": (100, 300, 800),
}
_FILTERS = ("drop", "reject", "reset")


def draw_scope(dice: Random) -> Scope:
    return _weighted(dice, _SCOPES)


def draw_fault(dice: Random, pool: Pool, scope: Scope) -> Act:
    what = _weighted(dice, _WHAT[scope])
    hosts = _hosts(dice, pool, scope)
    fault = Act(
        what,
        scope,
        tuple(host.name for host in hosts),
        peer=_peer(dice, pool).name if scope == "pair" else "",
        amount=dice.choice(_AMOUNTS.get(what, (0,))),
        part=dice.choice(_parts(what, hosts[0], pool)),
        seconds=dice.choices((15, dice.randint(30, 90), dice.randint(120, 150)), (12, 80, 8))[0],
    )
    if what in (*_FILTERS, "loss", "rate", "size"):
        fault = replace(fault, way=dice.choice(("in", "out", "both", "both")))
    if what in _FILTERS:
        fault = replace(fault, flows=dice.choice(("all", "all", "all", "new", "established")))
    # The master decides how long a killed daemon stays away.
    return replace(fault, seconds=15) if what == "killed" else fault


def draw_worker(dice: Random, pool: Pool) -> Host:
    """One in six is idle, whatever share of the pool is."""
    is_idle = dice.random() < 1 / 6
    return dice.choice([host for host in pool.having("worker") if host.is_idle == is_idle])


def _hosts(dice: Random, pool: Pool, scope: Scope) -> list[Host]:
    if scope == "service":
        return [pool.service]
    if scope == "server":
        return [dice.choice(pool.having("submit", "manager"))]
    worker = draw_worker(dice, pool)
    if scope == "rack":
        return [host for host in pool.hosts if host.subnet == worker.subnet]
    return [worker]


def _peer(dice: Random, pool: Pool) -> Host:
    return dice.choice(pool.having(dice.choices(("submit", "manager", "service"), (7, 2, 1))[0]))


def _parts(what: str, host: Host, pool: Pool) -> tuple[str, ...]:
    if what in ("killed", "stopped"):
        if host == pool.having("manager")[0]:
            return "collector", "negotiator"
        return ({"manager": "collector", "submit": "schedd", "worker": "startd"}[host.role],)
    if what == "disk_full":
        return ("log", "execute") if host.role == "worker" else ("log",)
    return ("node", "router") if what == "neighbour" else ("",)


def _weighted(dice: Random, weights: Mapping[_Choice, int]) -> _Choice:
    return dice.choices(list(weights), list(weights.values()))[0]
