"""Holds what `poolnet-health job` says against the job's own event log."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..draw.dice import dice_for
from ..plan import Plan
from ..recording import Story
from .event_log import JobId, LoggedJob, Run, read_jobs
from .incidents import hosts_named, moment
from .kinds import is_of_the_network
from .truth import SLOW, Harm, Truth, ended_by_itself

# How many stories are asked for, by how the job fared. Each costs a submit node seconds.
_ASKED = {"troubled": 40, "fails by itself": 8, "smooth": 12}
_SLACK = 5
# How a run ended, and the words that are true of it. The first ending in this order decides, as
# HTCondor also logs an eviction when a running job is held or removed.
_TRUE_OUTCOMES = {
    "finished": {"finished"},
    "retried": {"retried", "finished"},
    "held": {"held"},
    "removed": {"removed"},
    "lost": {"lost", "failed"},
    "failed": {"failed", "lost", "evicted"},
    "evicted": {"evicted", "failed", "lost"},
}


def worth_asking(logs: Mapping[str, str], plan: Plan) -> list[JobId]:
    jobs = [job for job in read_jobs(logs, plan.pool).values() if job.runs]
    dice_for(plan.seed, "stories").shuffle(jobs)
    asked: list[JobId] = []
    for fate, most in _ASKED.items():
        asked += [job.id for job in jobs if _fate(job) == fate][:most]
    return asked


def ended_by_the_network(story: Story, truth: Truth) -> bool:
    return any(
        harm.what == "ended"
        and harm.is_proved
        and all(is_of_the_network(c.act) for c in harm.causes)
        for harm in truth.harms_of[JobId(story.submit, story.job)]
    )


def false_statements(story: Story, truth: Truth) -> Iterator[str]:
    """Only what the log refutes."""
    job = truth.jobs[JobId(story.submit, story.job)]
    harms, is_network = truth.harms_of[job.id], story.told.get("is_network")
    if is_network is False and ended_by_the_network(story, truth):
        yield "it clears the network, which ended a run"
    is_untouched = not any(map(_may_be_a_fault, harms)) and not _was_placed_in_a_fault(story, truth)
    if is_network and job.runs[-1].end <= truth.until and is_untouched:
        yield "it blames the network, and no fault touched the job"
    for attempt in story.told.get("attempts", ()):
        if run := _run_of(attempt, job):
            yield from _of_a_run(attempt, run, story, truth)
            felt = [harm for harm in harms if harm.run is run]
            is_unharmed = not felt and not _was_placed_in_a_fault(story, truth)
            if attempt["incidents"] and run.end <= truth.until and is_unharmed:
                yield "it ties an incident to a run that came to no harm"
        elif attempt["outcome"] == "finished":  # One that failed to start may be in no log.
            yield "it tells of a run that never was"


def _of_a_run(attempt: Mapping[str, Any], run: Run, story: Story, truth: Truth) -> Iterator[str]:
    if attempt["worker"] and hosts_named([attempt["worker"]], truth.pool) != {run.worker}:
        yield f"it puts a run on {attempt['worker']} that was on {run.worker}"
    if attempt["disconnected"] and not run.disconnections and "lost" not in run.endings:
        yield "it tells of a lost connection that never was"
    outcome = attempt["outcome"]
    ending = next((each for each in _TRUE_OUTCOMES if each in run.endings), "running")
    may_still_run = outcome == "running" and run.end > story.asked - _SLACK
    if not may_still_run and outcome not in {"unknown", *_TRUE_OUTCOMES.get(ending, ())}:
        yield f"it calls a run {outcome} that was {ending}"


def _run_of(attempt: Mapping[str, Any], job: LoggedJob) -> Run | None:
    """The logged run that it overlaps most."""
    start = moment(attempt["start"]) if attempt["start"] else job.submitted
    end = moment(attempt["end"]) if attempt["end"] else float("inf")

    def overlap(run: Run) -> float:
        return min(end, run.end) - max(start, run.start)

    return max((r for r in job.runs if r.worker and overlap(r) >= 0), key=overlap, default=None)


def _was_placed_in_a_fault(story: Story, truth: Truth) -> bool:
    """The log has nothing of a run until its worker answers, so it cannot refute a late start."""
    job = truth.jobs[JobId(story.submit, story.job)]
    starts = [moment(each["start"]) for each in story.told.get("attempts", ()) if each["start"]]
    return any(
        since - _SLACK <= start < until - 1 and fault.began <= until and start <= fault.ended
        for start in starts
        for since, until in job.waits()
        for fault in truth.faults
        if until - start >= SLOW or len(starts) > len(job.runs)
    )


def _may_be_a_fault(harm: Harm) -> bool:
    return bool(harm.faults) or harm.is_unexplained


def _fate(job: LoggedJob) -> str:
    if any(run.disconnections or not ended_by_itself(job, run) for run in job.runs):
        return "troubled"
    return "smooth" if job.kind in ("plain", "fetches") else "fails by itself"
