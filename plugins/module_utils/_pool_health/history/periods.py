"""Tells whether a fault comes back at regular times, and what else does."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import median_low

from .records import Span

SAME_BURST = 30  # seconds between two lines
_AT_LEAST = 3
_JITTER = 8  # A watcher knows a start to within a few seconds.


def bursts_of(spans: Iterable[Span]) -> list[Span]:
    bursts: list[Span] = []
    for start, end in sorted(spans):
        if bursts and start <= bursts[-1][1] + SAME_BURST:
            bursts[-1] = bursts[-1][0], max(end, bursts[-1][1])
        else:
            bursts.append((start, end))
    return bursts


def period_of(starts: Sequence[float]) -> float | None:
    """One that was missed, or one in between, does not hide it."""
    gaps = [later - earlier for earlier, later in zip(starts, starts[1:])]
    if len(starts) < _AT_LEAST or (usual := median_low(gaps)) <= 2 * _JITTER:
        return None
    single = [gap for gap in gaps if is_near(gap, usual)]
    period = sum(single) / len(single)
    regular = [gap for gap in gaps if is_near(gap, period * max(1, min(3, round(gap / period))))]
    return period if len(single) > 1 and len(regular) >= 0.75 * len(gaps) else None


def is_near(seconds: float, period: float) -> bool:
    return abs(seconds - period) <= max(min(_JITTER, period / 8), period / 20)
