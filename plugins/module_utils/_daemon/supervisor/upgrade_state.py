"""What the supervisor hands to the program that replaces it in an upgrade.

Every later release must read each format that has been written.
"""

from __future__ import annotations

import json
import os
from typing import NamedTuple

from ..shared.counters import Snapshot

VARIABLE = "POOLNET_SHARED_PORT_SUCCESSION"
FORMAT = 1


class InheritedWorker(NamedTuple):
    pid: int
    channel: int
    current: bool
    snapshot: Snapshot


class UpgradeState(NamedTuple):
    listeners: list[int]
    workers: list[InheritedWorker]
    past: Snapshot
    started: float
    instance: str

    @property
    def descriptors(self) -> list[int]:
        return [*self.listeners, *(worker.channel for worker in self.workers)]

    def encode(self) -> str:
        workers = [worker._asdict() for worker in self.workers]
        return json.dumps({"format": FORMAT, **self._asdict(), "workers": workers})


def decode_upgrade_state(text: str) -> UpgradeState:
    state = json.loads(text)
    workers = [
        InheritedWorker(each["pid"], each["channel"], each["current"], each["snapshot"])
        for each in state["workers"]
    ]
    return UpgradeState(
        state["listeners"], workers, state["past"], state["started"], state["instance"]
    )


def take_upgrade_state() -> UpgradeState | None:
    text = os.environ.pop(VARIABLE, None)
    if not text:
        return None
    state = decode_upgrade_state(text)
    # Should stock have to take over, the workers learn of it when their channels close.
    for descriptor in state.descriptors:
        os.set_inheritable(descriptor, False)
    return state
