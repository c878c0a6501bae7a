"""Whether the jobs that an incident names are those that suffered from it."""

from __future__ import annotations

from typing import Literal

from ..recording import Caused
from .event_log import JobId, LoggedJob
from .incidents import Told
from .truth import SLOW, Truth

Naming = Literal["right", "another cause", "unharmed", "not provable"]


def judge_naming(job: JobId, told: Told, truth: Truth) -> Naming:
    if job not in truth.jobs:
        return "unharmed"
    harms = truth.harms_of[job]
    faults = {each.about for each in told.incidents if each.about and each.about.act.is_fault}
    from_these = [harm for harm in harms if not faults.isdisjoint(harm.causes)]
    if any(harm.is_proved for harm in from_these):
        return "right"
    # No log says why a job waited. A fault elsewhere can also hold the schedd up for every job.
    unexplained = [(harm.run.start, harm.until) for harm in harms if harm.is_unexplained]
    if from_these or any(_may_have_felt(each, truth.jobs[job], unexplained) for each in faults):
        return "not provable"
    return "another cause" if any(harm.what != "slow" for harm in harms) else "unharmed"


def _may_have_felt(fault: Caused, job: LoggedJob, unexplained: list[tuple[float, float]]) -> bool:
    return any(
        min(until, fault.ended) - max(since, fault.began) >= SLOW
        for since, until in (*job.waits(), *unexplained)
    )
