"""What the health and port_info modules are asked, and what they answer."""

from __future__ import annotations

from typing import Literal, TypedDict

Severity = Literal["info", "warning", "critical"]
Status = Literal["healthy", "unknown", "warning", "critical"]


class HealthRequest(TypedDict):
    condor_config: str | None
    log_dir: str | None
    since: str | None
    fail_on: str
    nat_idle_timeout: int | None


class Echo(TypedDict):
    id: str
    summary: str


class FindingResult(TypedDict):
    id: str
    severity: Severity
    summary: str
    evidence: dict[str, object]  # for people to read: no code may rely on its keys
    fix: str
    echoes: list[Echo]  # the other findings that this one explains


class Headroom(TypedDict):
    running_jobs: int
    more_jobs: int
    limited_by: str
    max_jobs_running: int


class HealthResult(TypedDict):
    msg: str
    status: Status
    findings: list[FindingResult]
    unchecked: list[str]
    daemons: dict[str, str]  # the address of each daemon that was asked to answer
    headroom: Headroom | None


class PortInfoRequest(TypedDict):
    condor_config: str | None


class DaemonSockets(TypedDict):
    processes: int
    listening: list[int]
    inbound: int
    outbound: int


class PortUse(TypedDict):
    range: str
    set_by: str
    size: int
    used: int
    time_wait: int
    need_now: int
    need_at_full_load: int


class PortInfoResult(TypedDict):
    msg: str
    daemons: dict[str, DaemonSockets]
    running_jobs: int
    ports_per_job: float | None
    ports: PortUse
    headroom: Headroom | None
    bypassing: dict[str, list[int]]
    explanation: str
    unchecked: list[str]
