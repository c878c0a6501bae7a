"""What the handoff module is asked, and what it answers."""

from __future__ import annotations

from typing import TypedDict


class Request(TypedDict):
    condor_config: str | None
    peers: list[str]
    endpoints: list[str]
    collectors: bool
    full_size: bool
    timeout: float


class Probe(TypedDict):
    daemon: str
    endpoint: str
    address: str
    advertised: str
    outcome: str
    latency_ms: float
    meaning: str


class Result(TypedDict):
    failed: bool
    msg: str
    probes: list[Probe]
    collectors: list[Probe]
    unchecked: list[str]
