"""What a node is asked, to tune it."""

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
