"""What the watcher's part is asked."""

from __future__ import annotations

from typing import Literal, TypedDict

from .._probe.services import Need


class Acceptance(TypedDict):
    id: str  # of a finding, or nothing for a maintenance window
    hosts: list[str]  # names, patterns and addresses; none for all hosts
    reason: str
    start: float | None
    end: float | None


class Request(TypedDict):
    state: Literal["present", "absent"]
    condor_config: str | None
    name: str  # in the inventory
    kinds: list[str]
    archive: str  # compressed, in base 64; empty in the survey
    digest: str  # its SHA-256
    keep_days: int
    max_megabytes: int
    metrics_file: str | None
    one_in: int
    probes: bool
    servers: list[str]  # each address with its port
    expiry_warning_days: int
    needs: list[Need]
    gate: bool
    accept: list[Acceptance]
