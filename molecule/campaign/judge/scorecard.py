"""A score as text."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

from .faults import ON_TIME, Verdict
from .incidents import Incident
from .kinds import KIND_OF_FINDING
from .score import Score

# Each row has its words, its figure, and the figure of which that is a share.
_ROWS = (
    ("Faults that surely hurt a job", "hurt", "faults"),
    ("  told at all", "told", "hurt"),
    ("  as one incident", "as_one", "hurt"),
    ("  as one incident in the right place", "in_place", "hurt"),
    (f"    that starts within {ON_TIME} s", "on_time", "hurt"),
    ("    with the right kind of cause", "right_kind", "hurt"),
    ("Other faults, as one incident in the right place", "others_in_place", "others"),
    ("False incidents: at an ordinary event", "at_ordinary_events", "incidents"),
    ("False incidents: where nothing was done", "at_nothing", "incidents"),
    ("Jobs that surely suffered from a fault", "suffered", "jobs"),
    ("  named by an incident about it", "named", "suffered"),
    ("  not named so", "missed", "suffered"),
    ("Jobs that an incident names: rightly", "right_namings", "namings"),
    ("  wrongly, as something else hurt them", "another_cause", "namings"),
    ("  wrongly, as nothing hurt them", "unharmed", "namings"),
    ("  left out, as no log can tell", "not_provable", ""),
    ("Stories with a false statement", "false_stories", "stories"),
    ("Stories that tell of no run", "empty_stories", "stories"),
    ("Stories that say so when the network ended a run", "says_network", "by_network"),
    ("Jobs hurt where nothing was done", "unexplained", "jobs"),
)


def scorecard(score: Score) -> str:
    recording, figures = score.recording, score.figures()
    plan, load = recording.plan, recording.load
    lines = [
        (
            f"Seed {plan.seed} on {recording.product}: {len(plan.pool.members)} nodes,"
            f" {plan.minutes} minutes, {'a' if recording.is_first_try else 'NOT a'} first try"
        ),
        (
            f"Load on {load.cores} cores: {load.mean:.1f} on average, {load.peak:.1f} at most."
            f" The longest stall was {load.longest_stall:.1f} s."
        ),
        "",
        *(f"{words:52}{_share(figures[part], figures.get(whole))}" for words, part, whole in _ROWS),
        "",
        *_times(score),
        *(f"Went wrong: {each.act}: {each.error}" for each in recording.caused if each.error),
    ]
    if unknown := {each.id for each in score.incidents} - KIND_OF_FINDING.keys():
        lines.append(f"Ids that name no kind of cause: {', '.join(sorted(unknown))}")
    return "\n".join(lines)


def details(score: Score) -> str:
    """Each verdict. Times are seconds from the start of the jobs."""
    zero = score.recording.began
    lines = []
    for verdict in score.verdicts:
        fault = verdict.fault
        lines.append(
            f"{fault.began - zero:.0f} to {fault.ended - zero:.0f}: {fault.act};"
            f" jobs hurt: {verdict.jobs_hurt}; {_in_a_word(verdict)}"
        )
        lines += [f"    {_told(each, zero)}" for each in verdict.incidents]
    for each in score.false_incidents:
        lines.append(
            f"False, at {each.about.act if each.about else 'nothing'}: {_told(each, zero)}"
        )
    for (submit, job), statements in score.false_stories.items():
        lines.append(f"The story of {job} of {submit}: {'; '.join(dict.fromkeys(statements))}")
    return "\n".join(lines)


def _share(part: int, whole: int | None) -> str:
    if whole is None:
        return f"{part:5}"
    return f"{part:5} of {whole:<5}{f'{part / whole:5.0%}' if whole else ''}".rstrip()


def _times(score: Score) -> Iterator[str]:
    placed = [(v.incidents[0], v.fault) for v in score.verdicts if v.jobs_hurt and v.is_in_place]
    errors = {
        "start": [abs(told.start - fault.began) for told, fault in placed],
        "end": [abs((told.end or score.recording.ended) - fault.ended) for told, fault in placed],
    }
    for name, seconds in errors.items():
        if seconds:
            median, worst = statistics.median(seconds), max(seconds)
            yield f"Error of the {name}, if in place: median {median:.0f} s, worst {worst:.0f} s"


def _in_a_word(verdict: Verdict) -> str:
    if len(verdict.incidents) != 1:
        return f"{len(verdict.incidents)} incidents" if verdict.incidents else "not told"
    if not verdict.is_in_place:
        return "wrong place"
    kind = "right" if verdict.is_right_kind else "wrong"
    return f"right place, {kind} kind, {'on time' if verdict.is_on_time else 'wrong start'}"


def _told(incident: Incident, zero: float) -> str:
    end = f"{incident.end - zero:.0f}" if incident.end else "the end"
    hosts, peers = ("+".join(sorted(each)) for each in (incident.hosts, incident.peers))
    return (
        f"{incident.start - zero:.0f} to {end}: {incident.id} on {hosts}, peers {peers or 'none'}"
    )
