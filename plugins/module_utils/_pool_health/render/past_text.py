"""Incidents, and a job's story, in sentences. The terminal and the page share them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..._text import counted, name_a_few
from ..findings import RANK
from ..history.costs import DELAYED, DISCONNECTED, RERAN
from ..history.incidents import Incident
from ..history.past import Past
from ..history.records import FAILED, HELD
from ..history.story import Run, Story
from ..history.times import spoken
from ..logs.stamps import show_time, zone_at
from .losses import HOUR, core_hours, losses_in, losses_told
from .wrapping import wrap

_MAX_NAMED, _MAX_INCIDENTS = 5, 20
_EFFECTS = {
    RERAN: "had to start again",
    HELD: "went on hold",
    FAILED: "failed",
    DISCONNECTED: "lost touch for a while",
    DELAYED: "had to wait for a transfer",
}


def render_past(past: Past) -> str:
    worst, left_out = keep_the_worst(past.incidents, _MAX_INCIDENTS)
    blocks = ["\n".join(map(wrap, [headline(past), *not_watched(past), *left_out]))]
    blocks += map(render_incident, sorted(worst, key=lambda each: each.start))
    if past.usage:
        blocks.append("\n".join(map(wrap, losses_told(losses_in(past)))))
    return "\n\n".join([*blocks, *map(render_story, past.stories)]) + "\n"


def render_incident(incident: Incident, news: str = "") -> str:
    cause, hosts = incident.cause, name_a_few(incident.hosts, 3)
    title = f"{news}[{cause.severity}] {cause.id} on {hosts}, {when(incident)}"
    lines = [cause.summary, *details(incident)]
    lines += [f"Fix: {cause.fix}"] if has_a_fix(incident) else []
    lines.append(f"Incident {incident.reference}")
    return "\n".join([wrap(title), *(wrap(line, "  ") for line in lines)])


def has_a_fix(incident: Incident) -> bool:
    return incident.cause.fix != "None."


def worst_first(incidents: Sequence[Incident]) -> list[Incident]:
    def harm(each: Incident) -> tuple[float, ...]:
        severity = RANK[each.cause.severity]
        return each.lost_core_seconds, severity, len(each.costs), each.reach, each.start

    return sorted(incidents, key=harm, reverse=True)


def keep_the_worst(incidents: Sequence[Incident], most: int) -> tuple[list[Incident], list[str]]:
    """Those that last and then the worst, and a sentence on any others."""
    ordered = worst_first(incidents)
    rest = sorted(ordered, key=lambda each: each.end is not None)[most:]
    if not rest:
        return ordered, []
    kinds = (f"{n:,} {name}" for name, n in Counter(e.cause.severity for e in rest).most_common())
    lost = core_hours(sum(each.lost_core_seconds for each in rest) / HOUR)
    told = f"Left out: the {len(rest):,} least ({', '.join(kinds)}), which cost {lost}."
    left_out = set(rest)
    return [each for each in ordered if each not in left_out], [f"{told} The JSON has all."]


def render_story(story: Story) -> str:
    answer = f"On {story.submit}: {story.answer}" if story.submit else story.answer
    runs = (wrap(f"{n}. {run_told(each)}", "  ") for n, each in enumerate(story.runs, 1))
    return "\n".join([wrap(answer), *runs])


def headline(past: Past) -> str:
    lasting = sum(each.end is None for each in past.incidents)
    count = counted(len(past.incidents), "incident") if past.incidents else "No incident"
    still = f", of which {lasting:,} not over" if lasting else ""
    return f"{count} on record {between(*past.period)}{still}."


def not_watched(past: Past) -> list[str]:
    alike: dict[tuple[int, ...], list[str]] = {}
    for host, gaps in past.unwatched.items():
        alike.setdefault(tuple(round(moment / 600) for gap in gaps for moment in gap), []).append(
            host
        )
    lines = []
    for hosts in sorted(alike.values(), key=len, reverse=True)[:_MAX_NAMED]:
        gaps = past.unwatched[hosts[0]]
        times = name_a_few((between(*each) for each in gaps), 2, "; ")
        about = "about " if hosts[1:] else ""
        lines.append(f"Not watched: {name_a_few(hosts, 3)}, {about}{times}.")
    if more := sum(sorted(map(len, alike.values()), reverse=True)[_MAX_NAMED:]):
        lines.append(f"Not watched at other times: {counted(more, 'more host')}.")
    if past.without_record:
        lines.append(
            f"No watcher's record was read from {name_a_few(past.without_record, 3)}, so what"
            " happened there is not known."
        )
    return lines


def between(start: float, end: float) -> str:
    first, last = show_time(start), show_time(end)
    if zone_at(start) != zone_at(end):
        return f"from {first} to {last}"
    return f"from {first[:19]} to {last.removeprefix(first[:11])}"


def when(incident: Incident) -> str:
    start, end = incident.start, incident.end
    if end is None:
        return f"since {show_time(start)}"
    return (
        f"at {show_time(start)}"
        if end - start < 1
        else f"{between(start, end)} ({spoken(end - start)})"
    )


def details(incident: Incident) -> list[str]:
    lines = []
    if incident.period:
        alike = "; ".join(incident.same_period[:_MAX_NAMED]) or "nothing that the watchers know of"
        lines.append(
            f"It came {len(incident.times):,} times, every {spoken(incident.period)}. With the same"
            f" period: {alike}."
        )
    if echoes := [f"{each.id} on {name_a_few(each.hosts, 3)}" for each in incident.explained]:
        lines.append(f"This also explains: {'; '.join(echoes)}.")
    for effect, words in _EFFECTS.items():
        costs = [each for each in incident.costs if each.effect == effect]
        if jobs := list(dict.fromkeys(each.job for each in costs)):
            line = f"{counted(len(jobs), 'job')} {words}: {name_a_few(jobs, _MAX_NAMED)}."
            if lost := sum(each.lost_seconds * each.cores for each in costs):
                owners = sorted({each.owner for each in costs} - {"", "?"})
                whose = f", of {name_a_few(owners, 3)}" if owners else ""
                line += f" Lost: {lost:,} core-seconds{whose}."
            lines.append(line)
    if incident.named_jobs and not incident.costs:
        lines.append(f"Jobs: {name_a_few(incident.named_jobs, _MAX_NAMED)}.")
    for host, quoted in incident.lines.items():
        lines += [f"On {host}: {each}" for each in quoted if each not in incident.cause.summary]
    return lines


def run_told(run: Run) -> str:
    attempt = run.attempt
    if attempt.end and attempt.start:
        told = f"On {run.worker} {between(attempt.start, attempt.end)}: {attempt.outcome}."
    elif attempt.end:
        told = f"On {run.worker} until {show_time(attempt.end)}: {attempt.outcome}."
    else:
        told = f"On {run.worker} since {show_time(attempt.start)}: running."
    if attempt.cut_off:
        told += f" It was disconnected at {show_time(attempt.cut_off)}"
        if attempt.earlier_cuts:
            told += f" ({counted(len(attempt.earlier_cuts), 'time')} before that too)"
        if attempt.reconnected:
            told += f", and reconnected at {show_time(attempt.reconnected)}"
        told += "."
    for each in run.felt:
        told += f" Incident: {each.cause.id} on {name_a_few(each.hosts, 3)}, {when(each)}."
    return told
