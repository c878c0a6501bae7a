"""What the _pool_firewall module is asked, and what it answers."""

from __future__ import annotations

from typing import Literal, TypedDict

POOL_PORT = "pool"  # as a flow's ports: whichever port HTCondor uses on the node


class Flow(TypedDict):
    protocol: str
    ports: str
    peers: str  # the name of a set


class Request(TypedDict):
    state: Literal["present", "absent", "narrowed"]
    leaving: list[str]  # the networks that "narrowed" takes out of the rules that the node has
    condor_config: str | None
    # After the outcome "unconfirmed", send the same request over a new connection, with "confirm".
    step: Literal["apply", "confirm"]
    rollback: str  # to confirm: the result's rollback
    rollback_seconds: int
    allow_cut_off: bool
    # Only "present" reads the rest.
    kinds: list[str]
    flows: list[Flow]
    sets: dict[str, list[str]]
    port: int | None
    backend: str
    action: str
    chain: str
    fail_fast: bool
    peer_ports: list[int]


class Result(TypedDict):
    backend: str
    outcome: Literal["done", "unconfirmed", "rolled_back"]
    rollback: str  # the timer that undoes unconfirmed rules
