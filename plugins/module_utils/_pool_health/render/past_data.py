"""Incidents, and a job's story, for programs."""

from __future__ import annotations

from ..findings import Echo, iso_time
from ..history.incidents import Cost, Incident
from ..history.past import Past
from ..history.story import Story
from .losses import losses_data, losses_in


def past_data(past: Past | None) -> dict[str, object]:
    if past is None:
        return {"incidents": []}
    return {
        "period": span_data(past.period),
        "incidents": list(map(incident_data, past.incidents)),
        "unwatched": {host: list(map(span_data, gaps)) for host, gaps in past.unwatched.items()},
        "without_record": past.without_record,
        "costs": losses_data(losses_in(past)),
        "job_stories": list(map(story_data, past.stories)),
    }


def span_data(span: tuple[float, float | None]) -> dict[str, str | None]:
    return {"start": iso_time(span[0]), "end": _time(span[1])}


def incident_data(incident: Incident) -> dict[str, object]:
    cause = incident.cause
    return {
        "id": cause.id,
        "reference": incident.reference,
        "accepted": cause.accepted or None,
        "severity": cause.severity,
        "hosts": incident.hosts,
        **span_data((incident.start, incident.end)),
        "summary": cause.summary,
        "fix": cause.fix,
        "evidence": cause.evidence,
        "peers": incident.peers,
        "host_times": {host: list(map(span_data, t)) for host, t in incident.times_on.items()},
        "lines": incident.lines,
        "felt_by": incident.felt_by,
        "echoes": list(map(Echo._asdict, incident.explained)),
        "jobs": incident.jobs,
        "figures": [{"time": iso_time(time), "value": value} for time, value in cause.figures],
        "job_costs": list(map(_cost_data, incident.costs)),
        "lost_seconds": sum(each.lost_seconds for each in incident.costs),
        "lost_core_seconds": incident.lost_core_seconds,
        "times": list(map(span_data, incident.times)),
        "period_seconds": incident.period and round(incident.period),
        "same_period": incident.same_period,
    }


def _cost_data(cost: Cost) -> dict[str, object]:
    fields = cost._asdict()
    start, end = fields.pop("attempt"), fields.pop("until")
    return {**fields, "start": _time(start), "end": _time(end)}


def story_data(story: Story) -> dict[str, object]:
    attempts = [
        {
            "worker": run.worker,
            "owner": run.attempt.owner,
            "cores": run.attempt.cores,
            "start": _time(run.attempt.start),
            "end": _time(run.attempt.end),
            "outcome": run.attempt.outcome or "running",
            "exit_code": run.attempt.exit_code,
            "reason": run.attempt.reason,
            "disconnected": _time(run.attempt.cut_off),
            "reconnected": _time(run.attempt.reconnected),
            "incidents": [
                {"id": each.cause.id, "hosts": each.hosts, **span_data((each.start, each.end))}
                for each in run.felt
            ],
        }
        for run in story.runs
    ]
    return {
        "job": story.job,
        "submit": story.submit,
        "answer": story.answer,
        "is_network": story.is_network,
        "attempts": attempts,
    }


def _time(moment: float | None) -> str | None:
    return iso_time(moment) if moment else None
