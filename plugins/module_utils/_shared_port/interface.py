"""What a node is asked, to swap the daemon, and what it answers."""

from __future__ import annotations

from typing import Literal, TypedDict


class Request(TypedDict):
    state: Literal["present", "absent"]
    condor_config: str | None
    program: str  # the daemon's file, compressed and in base 64
    version: str
    implementation: Literal["auto", "python", "stock"]
    needs_broker: bool
    workers: list[str]  # of the inventory, for a central manager
    port: int | None
    max_waiting: int
    metrics_file: str | None
    restart: bool
    timeout: int
    allow_unguarded_swap: bool


class Result(TypedDict):
    staged: bool
    moved: bool  # to another port, by a restart
    is_put_off: bool  # The daemon could not be replaced just now.
    needs_restart: bool
