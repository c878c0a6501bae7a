"""A job's story: its runs, and for each harm the network, another cause, or that none is known."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

from ..._text import counted, name_a_few
from ..findings import EVERY_DAEMON, INFO, PACKETS, Finding
from ..logs.stamps import show_time
from ..logs.transfers import failed_server
from .costs import (
    DELAYED,
    DISCONNECTED,
    LOSES_THE_WORK,
    NETWORK,
    is_a_failed_transfer,
    worker_of,
)
from .incidents import Incident
from .records import EVICTED, FAILED, FINISHED, HELD, JOB_ID, LOST, REMOVED, RETRIED, Attempt

_WHAT = {
    EVICTED: "HTCondor evicted it while its connection was sound",
    HELD: "it was put on hold",
    REMOVED: "it was removed",
    FINISHED: "it finished",
    RETRIED: "it ended, and its own policy, such as max_retries, queued it again",
    LOST: "its shadow lost the connection to the worker",
    FAILED: "HTCondor could not run it",
}
_KEEP_JOBS_WAITING = {EVERY_DAEMON, PACKETS, "schedd", "negotiator", "collector"}


class JobRecord(TypedDict):
    """What one submit node knows of a job."""

    attempts: list[Attempt]
    starts: int | None  # by the job's own ad
    is_idle: bool
    fits: list[str] | None  # the machines that it could then run on, if they are few


class Run(NamedTuple):
    attempt: Attempt
    worker: str
    felt: dict[Incident, str]  # with what each did to it

    @property
    def ended_by(self) -> Incident | None:
        return next((each for each, effect in self.felt.items() if effect in LOSES_THE_WORK), None)


class Story(NamedTuple):
    job: str
    submit: str
    answer: str
    is_network: bool | None  # None if that is not known
    runs: list[Run]


class _Statement(NamedTuple):
    text: str
    is_network: bool | None


def parse_job(value: object) -> str:
    if isinstance(value, float):
        raise ValueError(f"{value} must be in quotes, as YAML reads 123.10 as 123.1")
    text = str(value).strip()
    whole = f"{text}.0" if text.isdecimal() else text
    if not JOB_ID.fullmatch(whole):
        raise ValueError(f"{text[:40]!r} must be a job's id, such as 123.4")
    return ".".join(str(int(each)) for each in whole.split("."))


def story_of(  # noqa: PLR0913, PLR0917
    job: str,
    submit: str,
    record: JobRecord,
    incidents: Sequence[Incident],
    host_at: Mapping[str, str],
    closed: Mapping[str, Sequence[Finding]],
) -> Story:
    runs = []
    for each in sorted(record["attempts"], key=lambda each: each.start):
        key = job, submit, each.start
        felt = {i: c for i in incidents for c in i.costs if (c.job, c.submit, c.attempt) == key}
        # Of a parallel job's workers, the one that had the fault is named.
        worker = next((cost.worker for cost in felt.values() if each.other_machines), "")
        effects = {incident: cost.effect for incident, cost in felt.items()}
        runs.append(Run(each, worker or worker_of(each, host_at), effects))
    missing = max(0, (record["starts"] or 0) - len(runs))
    endings = [
        _ending(run) for run in runs if run.attempt.outcome not in {"", FINISHED} or run.ended_by
    ]
    if missing and len(runs) + missing > 1:
        unknown = f"Not on record, so the cause is not known: {counted(missing, 'run')}."
        endings.append(_Statement(unknown, None))
    delays = [*_delays(runs), *_waits(submit, record, incidents, host_at)]
    verdicts = [each.is_network for each in endings or delays]
    is_network = True if any(verdicts) else None if None in verdicts else False
    sentences = [f"Job {job} started {counted(len(runs) + missing, 'time')}."]
    sentences += [each.text for each in (*endings[-5:], *delays[-5:])]
    sentences += _closed_workers(record, closed, host_at) if record["is_idle"] else []
    if endings and is_network is False and not any(each.is_network for each in delays):
        sentences.append("The network was not the cause.")
    elif not verdicts:
        sentences.append("No run of it ended early, and no incident is known to have touched it.")
    return Story(job, submit, " ".join(sentences), is_network, runs)


def _ending(run: Run) -> _Statement:
    attempt = run.attempt
    what = _WHAT.get(attempt.outcome, "the schedd recorded no reason")
    said = f" ({attempt.reason.rstrip('.')})" if attempt.reason else ""
    if attempt.exit_code:
        what = f"{what}, with {attempt.exit_told}"
    told = f"Its run on {run.worker} ended at {show_time(attempt.end)}: {what}{said}."
    if incident := run.ended_by:
        is_network = None if incident.cause.id == "black_hole" else incident.cause.id in NETWORK
        return _Statement(f"{told} The cause: {_named(incident)}.", is_network)
    if server := failed_server(attempt.reason):
        return _Statement(f"{told} The worker did not get through to {server}.", True)
    # A hold that 0.3.0 recorded has no code.
    is_unexplained_hold = attempt.outcome == HELD and (
        is_a_failed_transfer(attempt) or not attempt.code
    )
    if attempt.outcome in {HELD, REMOVED, RETRIED, EVICTED} and not is_unexplained_hold:
        return _Statement(told, is_network=False)
    return _Statement(
        f"{told} No incident on record explains that, so the cause is not known.", None
    )


def _delays(runs: list[Run]) -> Iterator[_Statement]:
    words = {DELAYED: "Its transfer on {} was held up", DISCONNECTED: "It lost touch with {}"}
    for run in runs:
        for incident, effect in run.felt.items():
            if effect in words:
                text = f"{words[effect].format(run.worker)} by {_named(incident)}."
                yield _Statement(text, incident.cause.id in NETWORK)


def _waits(
    submit: str, record: JobRecord, incidents: Sequence[Incident], host_at: Mapping[str, str]
) -> Iterator[_Statement]:
    """Only a fault that lasts, and that leaves the job no way to start, is the reason."""
    if not record["is_idle"]:
        return
    fits = {host_at.get(each, each) for each in record["fits"] or ()}
    lasting = [e for e in incidents if e.end is None and e.cause.severity != INFO]
    stopping = [e for e in lasting if e.cause.stops and not fits.isdisjoint(e.hosts)]
    if not fits <= {host for each in stopping for host in each.hosts}:
        stopping = []
    for each in lasting:
        is_own = submit in each.hosts and not _KEEP_JOBS_WAITING.isdisjoint(each.cause.stops)
        if is_own or each.cause.id == "negotiator_missing" or each in stopping:
            why = ", and no other worker fits it" if each in stopping else ""
            yield _Statement(f"It waits for {_named(each)}{why}.", each.cause.id in NETWORK)


def _closed_workers(
    record: JobRecord, closed: Mapping[str, Sequence[Finding]], host_at: Mapping[str, str]
) -> list[str]:
    fits = {host_at.get(each, each) for each in record["fits"] or ()}
    hosts = [each for each in closed if record["fits"] is None or each in fits]
    if not hosts:
        return []
    first = closed[hosts[0]][0]
    return [
        f"The gate is closed on {name_a_few(hosts, 3)}.",
        f"On {hosts[0]}, since {show_time(first.start)}: {first.summary}",
    ]


def _named(incident: Incident) -> str:
    return f"{incident.cause.id} on {name_a_few(incident.hosts, 3)}"
