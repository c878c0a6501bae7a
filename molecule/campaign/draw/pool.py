"""The hosts, their names and order, and their racks."""

from __future__ import annotations

import math

from ..plan import Host, Pool, Role
from .dice import dice_for

FEWEST_NODES, MOST_NODES = 8, 250
# However large the pool is, one machine has to run all of its jobs.
_MOST_BUSY = 20
_WORDS = ("ash", "birch", "cedar", "elm", "fir", "hazel", "larch", "oak", "pine", "rowan", "yew")


def draw_pool(seed: int, nodes: int) -> Pool:
    dice = dice_for(seed, "pool")
    names = dice.sample([f"{word}{n}" for word in _WORDS for n in range(1, 100)], nodes + 1)
    subnets = dice.sample(range(1, 250), 40)
    roles: list[Role] = ["service", "submit", "submit", "manager"]
    if dice.random() < 0.5:
        roles.append("manager")
    hosts = [
        Host(names.pop(), role, subnets.pop(), dice.randrange(2, 250), is_stock=dice.random() < 0.3)
        for role in roles
    ]
    racks = subnets[: max(2, round(math.sqrt(len(names))))]
    numbers = dice.sample(range(2, 254), len(names))
    busy = dice.sample(names, min(_MOST_BUSY, math.floor(0.85 * len(names))))
    for index, name in enumerate(names):
        rack = racks[index % len(racks)]
        is_behind_ccb = rack == racks[-1]
        hosts.append(
            Host(
                *(name, "worker", rack, numbers[index]),
                is_behind_ccb=is_behind_ccb,
                is_idle=name not in busy,
                is_stock=is_behind_ccb or dice.random() < 0.3,
            )
        )
    dice.shuffle(hosts)
    return Pool(tuple(hosts))
