"""What a node is asked, to drain a worker, and what it answers."""

from __future__ import annotations

from typing import Literal, TypedDict

# A worker is drained, and then resumed, restarted or stopped. A server lets workers go.
# "foresee" is a drain and a restart in check mode. A central manager sends off, and sees off, the
# workers that nobody logs in to.
Step = Literal[
    "foresee", "drain", "wait", "resume", "restart", "stop", "let_go", "send_off", "see_off"
]


class Leaver(TypedDict):
    names: list[str]
    addresses: list[str]  # those that no other host has
    port: int


class Request(TypedDict):
    condor_config: str | None
    step: Step
    only_if_pending: bool  # to drain: leave a worker that needs no restart
    seconds: float  # to drain: after which that ends by itself, or 0; else to wait for jobs
    evict: bool
    timeout: int
    leavers: dict[str, Leaver]
    stopped: list[str]  # those of them that were seen to stop, with no job left
    in_inventory: list[str]  # the leavers that health will look for afterwards


class Result(TypedDict):
    is_draining: bool
    jobs: int
    answering: list[str]  # leavers on which HTCondor still runs
    busy: list[str]  # leavers on which this submit node has jobs, or that have yet to stop
    silent: list[str]  # this host's schedds that did not say where their jobs run
    found: dict[str, Leaver]  # those that the collector lists, as it knows them
