"""The jobs. The seed gives their order, and the pool's pace decides how many are needed."""

from __future__ import annotations

from collections.abc import Iterator

from ..plan import Job
from .dice import dice_for

USERS = ("physics", "biology", "chemistry")
KILOBYTES = (1, 200, 2000)


def draw_jobs(seed: int, submit: str) -> Iterator[Job]:
    dice = dice_for(seed, f"work {submit}")
    while True:
        is_long = dice.random() < 0.08
        yield Job(
            user=dice.choice(USERS),
            kind=dice.choices(
                ("plain", "fetches", "exits_1", "retried", "lacks_output"), (66, 22, 5, 4, 3)
            )[0],
            seconds=dice.randint(150, 400) if is_long else dice.randint(10, 50),
            cores=dice.choices((1, 2, 3), (80, 14, 6))[0],
            kilobytes=dice.choices(KILOBYTES, (25, 25, 50))[0],
            count=1 if is_long else dice.randint(1, 4),
        )
