"""Workers that take no jobs on purpose, which is no fault."""

from __future__ import annotations

from .._condor.drain import DRAINING, RETIRED
from .findings import INFO, Finding

ASLEEP = "asleep"
AWAY = {ASLEEP, RETIRED}  # Nobody needs to reach these.
SUMMARIES = {
    DRAINING: "restart.yml or retire.yml has drained this worker: its jobs go on, and it takes no"
    " new ones.",
    RETIRED: "retire.yml took this worker out of the pool, so it was not checked.",
    ASLEEP: "The collector lists this worker's slots as offline, so it was not checked.",
}


def out_of_service(state: str) -> Finding:
    return Finding(state, INFO, SUMMARIES[state], {})
