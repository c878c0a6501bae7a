"""When each fault and ordinary event comes.

Acts overlap freely, but no two meet on one worker, and only one at a time is on a server.
Otherwise the jobs' logs could not tell which did the harm.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from random import Random

from msgspec.structs import replace

from ..plan import ORDINARY, Act, Plan, Pool
from .dice import dice_for
from .faults import draw_fault, draw_scope, draw_worker
from .pool import draw_pool

FAULTS_A_MINUTE = 2
REST = 45  # seconds between two acts in one place
_TRIES = 300
_SERVERS = "the servers"


def draw_plan(seed: int, nodes: int, minutes: int) -> Plan:
    dice, pool = dice_for(seed, "acts"), draw_pool(seed, nodes)
    scopes = [draw_scope(dice) for _fault in range(FAULTS_A_MINUTE * minutes)]
    # The widest go first, while there is room for them.
    scopes.sort(key=lambda scope: scope in ("worker", "pair"))
    events = itertools.cycle(dice.sample(ORDINARY, len(ORDINARY)))
    draws = [
        *(functools.partial(_event, dice, pool, next(events)) for _each in range(minutes // 2)),
        *(functools.partial(draw_fault, dice, pool, scope) for scope in scopes),
    ]
    acts: list[Act] = []
    for draw in draws:
        if act := _fitted(dice, draw, acts, 60 * minutes):
            acts.append(act)
    return Plan(seed, minutes, pool, tuple(sorted(acts, key=lambda act: act.start)))


def clash(one: Act, other: Act) -> bool:
    first, second = sorted((one, other), key=lambda act: act.start)
    is_near = second.start < first.start + first.seconds + REST
    return is_near and not _places(one).isdisjoint(_places(other))


def _places(act: Act) -> set[str]:
    if act.scope == "job":
        return set()
    # A run of ours tests its worker's paths to the servers.
    needs_servers = act.scope == "server" or act.what == "run_of_ours"
    return {*act.hosts, _SERVERS} if needs_servers else set(act.hosts)


def _fitted(dice: Random, draw: Callable[[], Act], acts: list[Act], length: int) -> Act | None:
    """None if the pool is too small to have room for it."""
    for _try in range(_TRIES):
        act = draw()
        act = replace(act, start=dice.randrange(max(1, length - act.seconds)))
        if not any(clash(act, other) for other in acts):
            return act
    return None


def _event(dice: Random, pool: Pool, what: str) -> Act:
    if what in ("hold", "remove", "preempt"):
        return Act(what, "job", (dice.choice(pool.having("submit")).name,), seconds=10)
    if what in ("restart", "reconfig") and dice.random() < 0.5:
        return Act(
            what, "server", (dice.choice(pool.having("submit", "manager")).name,), seconds=20
        )
    seconds = {"drain": 40, "run_of_ours": 60}.get(what, 20)
    return Act(what, "worker", (draw_worker(dice, pool).name,), seconds=seconds)
