"""What a node is asked, to change the firewall, and what it answers."""

from __future__ import annotations

from typing import Literal, TypedDict

POOL_PORT = "pool"  # as a flow's ports: whichever port HTCondor uses on the node
COLLECTOR_PORT = "collector"  # the same, unless the collector has a port of its own
REFUSALS = ("drop", "reject")  # the actions that enforce
# "busy": another run is about to confirm its rules. "in_doubt": nothing was changed.
# "lost": the live rules are neither the new ones nor those last kept.
Outcome = Literal["done", "busy", "in_doubt", "unconfirmed", "rolled_back", "lost"]


class Flow(TypedDict):
    protocol: str
    ports: str
    peers: str  # the name of a set


class Request(TypedDict):
    state: Literal["present", "absent", "narrowed"]
    leaving: list[str]  # the networks that "narrowed" takes out of the rules that the node has
    condor_config: str | None
    # "try" is "apply" for rules that a peer will test.
    # After the outcome "unconfirmed", send the same request over a new connection, with "confirm"
    # or "undo".
    step: Literal["apply", "try", "confirm", "undo"]
    rollback: str  # to confirm: the result's rollback
    rollback_seconds: int
    allow_cut_off: bool
    # Only "present" reads the rest.
    let_go: list[str]
    let_go_patterns: list[str]  # as FLOCK_FROM has them, such as *.example.org
    is_whole_pool: bool  # the sets come from the members file
    kinds: list[str]
    flows: list[Flow]
    sets: dict[str, list[str]]
    port: int | None
    backend: str
    action: str  # empty: a host that enforces goes on, and any other admits
    chain: str
    fail_fast: bool
    peer_ports: list[int]


class Trial(TypedDict):
    """Only a peer's call can tell whether the rules would work."""

    doubts: list[str]
    port: int
    is_move: bool  # Rules that work now would go.


class Result(TypedDict):
    action: str  # of the rules that the node is to have; empty if none
    outcome: Outcome
    rollback: str  # the timer that undoes unconfirmed rules
    trial: Trial | None
    newly_admitted: list[str]  # in check mode: the networks that the rules last kept lack
