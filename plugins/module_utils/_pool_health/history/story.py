"""Why a job started again: its attempts, and what ended each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from ..._text import counted
from ..logs.stamps import show_time
from .costs import RERAN, worker_of
from .incidents import Incident
from .records import EVICTED, FAILED, FINISHED, HELD, JOB_ID, LOST, REMOVED, Attempt

_NOT_THE_NETWORK = {
    EVICTED: "HTCondor evicted it while its connection was sound",
    HELD: "it was put on hold",
    REMOVED: "it was removed",
    FINISHED: "it finished",
}


class JobRecord(TypedDict):
    """What one submit node knows of a job."""

    attempts: list[Attempt]
    starts: int | None  # by the job's own ad


class Run(NamedTuple):
    attempt: Attempt
    worker: str
    incidents: list[Incident]  # that it felt
    ended_by: Incident | None


class Story(NamedTuple):
    job: str
    submit: str
    answer: str
    is_network: bool | None  # whether a fault made it start again; None if that is not known
    runs: list[Run]


def parse_job(value: object) -> str:
    if isinstance(value, float):
        raise ValueError(f"{value} must be in quotes, as YAML reads 123.10 as 123.1")
    text = str(value).strip()
    text += ".0" * text.isdecimal()
    if not JOB_ID.fullmatch(text):
        raise ValueError(f"{text[:40]!r} must be a job's id, such as 123.4")
    return ".".join(str(int(each)) for each in text.split("."))


def stories_of(
    job: str,
    records: Mapping[str, JobRecord],
    incidents: Sequence[Incident],
    host_at: Mapping[str, str],
) -> list[Story]:
    """One for each submit node that has a job with that id."""
    stories = []
    for submit, record in records.items():
        runs = [
            _run(each, submit, worker_of(each, host_at), incidents)
            for each in sorted(record["attempts"], key=lambda each: each.start)
        ]
        if runs or record["starts"] is not None:
            stories.append(Story(job, submit, *_answer(job, runs, record["starts"] or 0), runs))
    unknown = f"No job {job} is on record. Ask on the submit node that ran it."
    return stories or [Story(job, "", unknown, None, [])]


def _run(attempt: Attempt, submit: str, worker: str, incidents: Sequence[Incident]) -> Run:
    key = attempt.job, submit, attempt.start
    felt = {i: c.effect for i in incidents for c in i.costs if (c.job, c.submit, c.attempt) == key}
    return Run(attempt, worker, list(felt), next((i for i in felt if felt[i] == RERAN), None))


def _answer(job: str, runs: list[Run], starts: int) -> tuple[str, bool | None]:
    ended_early = [
        run
        for run in runs
        if run is not runs[-1] or run.attempt.outcome not in {"", FINISHED, REMOVED, HELD}
    ]
    missing = max(0, starts - len(runs))
    sentences = [f"Job {job} started {counted(len(runs) + missing, 'time')}."]
    sentences += [
        f"Its run on {run.worker} ended at {show_time(run.attempt.end)}: {_why(run)[0]}."
        for run in ended_early[-5:]
    ]
    verdicts = [_why(run)[1] for run in ended_early]
    if missing and len(runs) + missing > 1:
        sentences.append(f"Not on record, so the cause is not known: {counted(missing, 'run')}.")
        verdicts.append(None)
    is_network = True if any(verdicts) else None if None in verdicts else False
    if not verdicts:
        sentences.append("It did not start again.")
    elif is_network is False:
        sentences.append("The network was not the cause.")
    return " ".join(sentences), is_network


def _why(run: Run) -> tuple[str, bool | None]:
    attempt = run.attempt
    said = f" ({attempt.reason.rstrip('.')})" * bool(attempt.reason)
    if attempt.outcome in {FINISHED, HELD, REMOVED} or not (
        run.ended_by or attempt.outcome == LOST
    ):
        if attempt.outcome in _NOT_THE_NETWORK:
            return _NOT_THE_NETWORK[attempt.outcome] + said, False
        what = "its shadow failed" if attempt.outcome == FAILED else "its shadow logged no end"
        return f"{what}{said}, and no incident is on record for that time", None
    if not (incident := run.ended_by):
        return f"its shadow lost the connection to the worker{said}, for no cause on record", True
    return f"{incident.cause.id} on {', '.join(incident.hosts[:3])}{said}", True
