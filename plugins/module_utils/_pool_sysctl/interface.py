"""What the _pool_sysctl module is asked, and what it answers."""

from __future__ import annotations

from typing import Literal, TypedDict


class Request(TypedDict):
    state: Literal["present", "absent"]
    condor_config: str | None
    kinds: list[str]
    port: int | None
    running_jobs: int | None
    pool_size: int
    nat_idle_timeout: int  # 0 when there is no NAT
    reserved_ports: list[str]
    condor_settings: dict[str, str]
    free_outbound: bool
    is_brokered: bool
    overrides: dict[str, str]


class Setting(TypedDict):
    value: str
    reason: str


class Result(TypedDict):
    settings: dict[str, Setting]
    not_set: dict[str, str]  # why each of these keys does not have, or will not keep, its value
    max_jobs: int | None  # None unless this is a tuned submit node
    pending_restart: list[str]
