"""The page's parts about the past: the worst incidents, each incident, and what they cost."""

from __future__ import annotations

from collections.abc import Sequence

from ..._text import counted, name_a_few
from ..findings import FIGURES
from ..history.incidents import Incident
from ..history.past import Past
from . import past_text
from .html import Element, shown, table
from .html import element as e
from .losses import HOUR, core_hours, losses_in, sentence
from .timeline import MAX_RUNS, timeline_data

_MAX_INCIDENTS, _ON_TOP, _MAX_ADDRESSED = 1000, 5, 10
_LEGEND = (
    "A solid bar is where the cause was, and a thin one a host that felt it. Grey stripes are times"
    " when nobody watched."
)


def worst_incidents(past: Past) -> list[Element]:
    items = [
        e(f"li.{each.cause.severity}", e("a", _title(each), href=f"#{each.reference}"), _toll(each))
        for each in past_text.worst_first(past.incidents)[:_ON_TOP]
    ]
    told = e("p", f"{past_text.headline(past)} {sentence(losses_in(past))}")
    return [e("div.card", told, e("ol", items) if items else "")]


def incidents(past: Past, hosts: Sequence[str]) -> list[Element]:
    kept, left_out = past_text.keep_the_worst(past.incidents, _MAX_INCIDENTS)
    notes = [*past_text.not_watched(past), *left_out]
    if (runs := sum(len(each.costs) for each in kept)) > MAX_RUNS:
        notes.append(f"The search lacks the {runs - MAX_RUNS:,} least runs. The JSON has them.")
    controls = [
        e("label", "Find a host, job, owner or incident ", e("input", type="search", id="find")),
        e("label", "Hour ", e("select", e("option", "The whole period", value=""), id="hour")),
    ]
    return [
        *(e("p.soft", each) for each in notes),
        *(
            e(
                "p.card",
                each.answer,
                [e("span.soft", f" {past_text.run_told(r)}") for r in each.runs],
            )
            for each in past.stories
        ),
        e("div.controls", controls),
        e("p.soft", role="status", id="found"),
        e("div", id="runs"),
        e("div.card", id="rows"),
        e("p.soft", _LEGEND, " ", e("span", id="shown")),
        *(_card(each, past) for each in kept),
        e("button", id="more", hidden=""),
        timeline_data(past, kept, hosts),
    ]


def costs(past: Past) -> list[Element]:
    return [
        part
        for by, rows in losses_in(past).by.items()
        for part in table(
            (by.capitalize(), "Jobs", "Core-hours lost"),
            [(each.name, f"{each.jobs:,}", f"{each.core_hours:,.3f}") for each in rows],
        )
    ]


def _title(incident: Incident) -> list[object]:
    hosts = incident.hosts
    place = f"{len(hosts):,} hosts of {incident.place}" if incident.is_of_a_subnet else ""
    return [e("code", incident.cause.id), f" on {place or name_a_few(hosts, 2)}"]


def _toll(incident: Incident) -> Element:
    parts = [past_text.when(incident), counted(incident.reach, "host")]
    if jobs := len({(each.submit, each.job) for each in incident.costs}):
        parts.append(counted(jobs, "job"))
    if incident.lost_core_seconds:
        parts.append(f"{core_hours(incident.lost_core_seconds / HOUR)} lost")
    return e("span.soft", f" {'; '.join(parts)}")


def _card(incident: Incident, past: Past) -> Element:
    cause = incident.cause
    title = [e("span.severity", cause.severity), " ", _title(incident), _toll(incident)]
    ends = {"On": incident.hosts, "Other ends": incident.peers}
    lines = [cause.summary, *(f"{k}: {_addressed(v, past)}." for k, v in ends.items() if v)]
    actions = [
        e("a", "Link", href=f"#{incident.reference}"),
        " ",
        e("button.copy", "Copy as text", type="button"),
    ]
    return e(
        f"details.card.incident.{cause.severity}",
        e("summary", title),
        [e("p", each) for each in (*lines, *past_text.details(incident))],
        _figures(incident),
        e("p", e("strong", "Fix:"), f" {cause.fix}") if past_text.has_a_fix(incident) else "",
        shown(cause.evidence),
        e("p.soft", f"Incident {incident.reference}"),
        e("p.actions", actions),
        id=incident.reference,
    )


def _addressed(hosts: Sequence[str], past: Past) -> str:
    def told(host: str) -> str:
        address = past.nodes[host]["calls_from"] if host in past.nodes else ""
        return f"{host} ({address})" if address else host

    return name_a_few(map(told, hosts), _MAX_ADDRESSED)


def _figures(incident: Incident) -> list[Element]:
    """Those of the path that was measured for longest."""
    path = max((incident.cause, *incident.echoes), key=lambda e: (len(e.figures), bool(e.calls)))
    unit = FIGURES.get(path.figure_name, "")
    if not (unit and path.figures[1:]):
        return []
    times, values = zip(*path.figures)
    length, top = max(1, times[-1] - times[0]), max(values) or 1
    points = (
        f"{100 * (t - times[0]) / length:.1f},{100 - 100 * v / top:.1f}" for t, v in path.figures
    )
    when = past_text.between(times[0], times[-1])
    caption = (
        f"From {path.host} to {name_a_few(path.peers, 1)}, {when}:"
        f" between {min(values):g} and {max(values):g} {unit}. The foot of the graph is 0."
    )
    line = e("polyline", points=" ".join(points))
    graph = e(
        "svg",
        line,
        viewBox="0 0 100 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=caption,
    )
    return [e("figure", graph, e("figcaption.soft", caption))]
