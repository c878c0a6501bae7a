"""Each part has dice of its own, so a change to one leaves a seed's other parts as they were."""

from __future__ import annotations

from random import Random


def dice_for(seed: int, part: str) -> Random:
    return Random(f"{seed} {part}")  # noqa: S311 - It has to repeat.
