"""What a central manager is asked about its pool, and what it answers."""

from __future__ import annotations

from typing import TypedDict


class Request(TypedDict):
    condor_config: str | None


class Machine(TypedDict):
    """Its name is safe to use only if it has no `doubt`. Its addresses always are."""

    kinds: list[str]
    addresses: list[str]
    port: int  # 0 without a shared port
    system: str
    resolves: bool  # DNS gives one of these addresses for its name
    is_behind_ccb: bool
    doubt: str  # why it is not placed in the inventory, or nothing


class Network(TypedDict):
    variable: str
    network: str
    reason: str
    is_sure: bool  # from this central manager's own settings or record, and not from an ad


class Found(TypedDict):
    machine: str  # this central manager's name
    machines: dict[str, Machine]
    networks: list[Network]
    notes: list[str]
