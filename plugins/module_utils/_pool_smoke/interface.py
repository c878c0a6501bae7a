"""What the test job's module is asked, and what it answers."""

from __future__ import annotations

from typing import TypedDict


class Request(TypedDict):
    condor_config: str | None
    user: str
    workers: dict[str, str]  # the address of each one's startd
    commands: dict[str, str]
    timeout: int


class Result(TypedDict):
    passed: list[str]
    broken: dict[str, str]  # why, for each worker
    untested: dict[str, str]
