"""What the daemon counts. Endpoints are counted by kind, so that the series stay few."""

from __future__ import annotations

import re
from collections.abc import Iterable

Counts = dict[str, float]
# PORT's counts, and those of each kind of daemon that has been called.
Snapshot = dict[str, Counts]

PORT = "port"
KIND_COUNTERS = {
    "handed_off": "Connections passed to a daemon.",
    "waiting": "Clients now waiting for a busy daemon.",
    "waited": "Clients that found their daemon busy and were held.",
    "wait_seconds": "Time that held clients spent waiting.",
    "expired": "Clients whose deadline passed while they waited.",
    "left": "Clients that hung up while they waited.",
    "refused": "Clients turned away for want of room to hold them.",
    "absent": "Clients that asked for a daemon that is not there.",
}
PORT_COUNTERS = {
    "reading": "Clients that have not yet sent a whole request.",
    "waiting_peak": "The most clients that have waited at once.",
    "malformed": "Connections closed for an illegal request.",
    "timed_out": "Connections closed for sending no whole request in time.",
    "shed": "Connections without a whole request that were closed to free descriptors.",
    "crashes": "Times that the process doing the handoffs died.",
}
CURRENT = frozenset({"waiting", "reading"})
PEAKS = frozenset({"waiting_peak"})

# Clients choose the names, so only these make a series.
_KIND = re.compile(
    rb"(collector|negotiator|schedd|startd|master|shadow|starter|slot|tool|credd|had|replication"
    rb"|defrag|gridmanager|job_router|http_api)(?![a-z])",
    re.IGNORECASE,
)


def kind_of(endpoint: bytes) -> str:
    found = _KIND.match(endpoint)
    kind = found[1].decode().lower() if found else "other"
    return "starter" if kind == "slot" else kind


def counts_for(snapshot: Snapshot, kind: str) -> Counts:
    if kind not in snapshot:
        snapshot[kind] = dict.fromkeys(PORT_COUNTERS if kind == PORT else KIND_COUNTERS, 0)
    return snapshot[kind]


def combine(snapshots: Iterable[Snapshot]) -> Snapshot:
    combined: Snapshot = {}
    counts_for(combined, PORT)
    for snapshot in snapshots:
        for kind, counts in snapshot.items():
            sums = counts_for(combined, kind)
            for name, value in counts.items():
                before = sums.get(name, 0)
                sums[name] = max(before, value) if name in PEAKS else before + value
    return combined


def without_gauges(snapshot: Snapshot) -> Snapshot:
    """The counts of a worker that has exited, and so has no clients now."""
    return {
        kind: {name: value for name, value in counts.items() if name not in CURRENT}
        for kind, counts in snapshot.items()
    }
