"""What the handoff module and a probe of paths are asked, and what they answer."""

from __future__ import annotations

from typing import TypedDict

BEHIND_CCB, NO_SHARED_FAMILY = "ccb", "ip_version"  # outcomes of a path, beside those of a probe

Path = dict[str, str]  # its outcome, and unless that is good the address and the meaning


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


class PathsRequest(TypedDict):
    condor_config: str | None
    own: bool  # this host's daemons too
    collectors: bool  # and with those, the collectors that they call
    addresses: dict[str, str]  # by the host to call
    full_size: bool
    timeout: int


class Own(TypedDict):
    problem: str
    collectors: list[str]  # the outcomes
    daemons: dict[str, str]  # the address that each advertises
    unchecked: list[str]


class Probed(TypedDict):
    own: Own | None
    paths: dict[str, Path]  # by the host that was called
    unchecked: list[str]
