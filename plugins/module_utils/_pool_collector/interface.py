"""What a node is asked, to lay out the collectors, and what it answers."""

from __future__ import annotations

from typing import Literal, TypedDict

BROKER = "collectorCCB"
MAX_CHILDREN = 64
# In order. A central manager takes the first and the last, and any other host the rest.
Step = Literal["provide", "point", "finish", "settle"]


def child_endpoint(number: int) -> str:
    return f"collector{number}"


class Request(TypedDict):
    condor_config: str | None
    step: Step
    endpoints: list[str]  # those that a central manager is to run, or a worker to use
    needed: dict[str, str]  # to settle: others that must stay, each with who may be using it
    query_workers: int | None
    ad_lifetime: int | None
    update_interval: int | None
    pool_size: int


class Result(TypedDict):
    is_set_up: bool
    has_broker: bool
    is_moving: bool  # to a broker or from one, which the step "finish" waits for


def is_wanted(request: Request) -> bool:
    wishes = ("endpoints", "query_workers", "ad_lifetime", "update_interval")
    return any(map(request.get, wishes))
