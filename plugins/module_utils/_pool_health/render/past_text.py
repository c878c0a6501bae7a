"""Incidents, and a job's story, in sentences. The terminal and the page share them."""

from __future__ import annotations

from ..._text import counted, name_a_few
from ..history.costs import DELAYED, DISCONNECTED, RERAN
from ..history.incidents import Incident
from ..history.past import Past
from ..history.records import HELD
from ..history.story import Run, Story
from ..history.times import spoken
from ..logs.stamps import show_time
from .wrapping import wrap

_MAX_NAMED, _MAX_INCIDENTS = 5, 20
_EFFECTS = {
    RERAN: "had to start again",
    HELD: "went on hold",
    DISCONNECTED: "lost touch for a while",
    DELAYED: "had to wait for a transfer",
}


def render_past(past: Past) -> str:
    shown = past.incidents[-_MAX_INCIDENTS:]
    blocks = ["\n".join(map(wrap, [headline(past), *not_watched(past)]))]
    if earlier := len(past.incidents) - len(shown):
        blocks.append(f"Left out here: the {earlier:,} earliest. The page and the JSON have all.")
    for each in shown:
        title = (
            f"[{each.cause.severity}] {each.cause.id} on {name_a_few(each.hosts, 3)}, {when(each)}"
        )
        lines = [each.cause.summary, *details(each), f"Fix: {each.cause.fix}"]
        blocks.append("\n".join([wrap(title), *(wrap(line, "  ") for line in lines)]))
    return "\n\n".join([*blocks, *map(render_story, past.stories)]) + "\n"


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
        lines.append(f"Not watched: {name_a_few(hosts, 3)}, {'about ' * bool(hosts[1:])}{times}.")
    if more := sum(sorted(map(len, alike.values()), reverse=True)[_MAX_NAMED:]):
        lines.append(f"Not watched at other times: {counted(more, 'more host')}.")
    if past.without_record:
        lines.append(
            f"No watcher's record was read from {name_a_few(past.without_record, 3)}, so what"
            " happened there is not known. `site.yml --tags watch` installs the watcher."
        )
    return lines


def between(start: float, end: float) -> str:
    first, last = show_time(start), show_time(end)
    return f"from {first} to {last.removeprefix(first[:11])}"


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
