"""Whether the pool has any slot to which a job could be matched."""

from __future__ import annotations

from collections.abc import Iterable

from ..._condor.collector import status_rows
from ..._condor.config import Config
from ..findings import CRITICAL, Finding, Unchecked
from .registration import INTERVALS, START_UP, USUAL_INTERVAL, has_just_started

FILLING = Unchecked(
    "Whether the pool has slots", "the collector has only just started, and lists no slot yet."
)
_TIMEOUT = 60


def lists_a_slot(pool: str) -> bool:
    return bool(
        status_rows("startd", "true", ["Machine"], ("-pool", pool, "-limit", "1"), _TIMEOUT)
    )


def are_filling(pools: Iterable[str]) -> bool:
    """Whether all these collectors are so new that a worker's update may be yet to come."""
    interval = Config([INTERVALS["startd"]], "STARTD").integer(INTERVALS["startd"], USUAL_INTERVAL)
    return all(has_just_started(pool, interval + START_UP, _TIMEOUT) for pool in pools)


def no_slot() -> Finding:
    return Finding(
        "pool_empty", CRITICAL, "The collector lists no slot, so it can match no job.", {}
    )
