"""The page's timeline: hosts down the side, and below it each incident, to open and to search."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from ..._text import counted, name_a_few
from ..findings import RANK
from ..history.incidents import Incident
from ..history.past import Past
from ..history.records import Span
from ..history.times import Period
from ..logs.stamps import show_time
from . import past_text
from .html import Element, shown
from .html import element as e

_MAX_INCIDENTS, _MAX_BARS, _MAX_JOBS = 1000, 100, 200
_ROWS_AT_FIRST = 30
_STEPS = 400  # across the timeline. Hosts whose gaps are alike to within one share a row.
_LEGEND = (
    "A solid bar is the host where the cause was, and an outlined one a host that felt it. Grey"
    " stripes are times when nobody watched. Hosts that fared alike share a row."
)


class _Row(NamedTuple):
    causes: tuple[int, ...]
    felt: tuple[int, ...]
    gaps: tuple[tuple[int, int], ...]


def timeline(past: Past, hosts: list[str]) -> list[Element]:
    incidents, period = past.incidents[-_MAX_INCIDENTS:], past.period
    rows = _rows(past, incidents, hosts)

    def worst(row: _Row) -> tuple[int, int, int]:
        severity = max((RANK[incidents[n].cause.severity] + 1 for n in row.causes), default=0)
        return -severity, not row.felt, -len(rows[row])

    lines = [
        _line(row, rows[row], incidents, period, is_extra=number >= _ROWS_AT_FIRST)
        for number, row in enumerate(sorted(rows, key=worst))
    ]
    more = len(rows) - _ROWS_AT_FIRST
    left_out = len(past.incidents) - len(incidents)
    return [
        e("p", past_text.headline(past)),
        *(e("p.soft", each) for each in past_text.not_watched(past)),
        *(
            e("p.card", each.answer, [e("div.soft", past_text.run_told(r)) for r in each.runs])
            for each in past.stories
        ),
        e("label", "Find a job, a host or a cause: ", e("input", type="search", id="find")),
        e("p.soft", role="status", id="found"),
        e("div.card", _axis(period), lines),
        e("p.soft", _LEGEND, f" Search for a host to see the other {more:,} rows." * (more > 0)),
        e("p.soft", f"The {left_out:,} earliest are in pool-health.json." * bool(left_out)),
        *(_card(number, each) for number, each in reversed(list(enumerate(incidents)))),
    ]


def _rows(past: Past, incidents: list[Incident], hosts: list[str]) -> dict[_Row, list[str]]:
    causes: dict[str, list[int]] = defaultdict(list)
    felt: dict[str, list[int]] = defaultdict(list)
    for number, each in enumerate(incidents):
        for host in each.hosts:
            causes[host].append(number)
        for host in each.felt_by:
            felt[host].append(number)
    whole: list[Span] = [past.period]
    gaps = past.unwatched | dict.fromkeys(past.without_record, whole)
    known = set(hosts)
    rows: dict[_Row, list[str]] = defaultdict(list)
    for host in dict.fromkeys([*hosts, *causes]):
        spans = gaps.get(host, []) if host in known else whole
        steps = tuple((_step(s, past.period), _step(t, past.period)) for s, t in spans[:_MAX_BARS])
        rows[_Row(tuple(causes.get(host, ())), tuple(felt.get(host, ())), steps)].append(host)
    return rows


def _step(moment: float, period: Period) -> int:
    share = (moment - period.start) / max(1, period.end - period.start)
    return round(_STEPS * min(1, max(0, share)))


def _axis(period: Period) -> Element:
    times = (period.start + (period.end - period.start) * each / 4 for each in range(5))
    labels = [e("span", show_time(each)[5:16]) for each in times]
    return e("div.line", e("span"), e("div.axis.soft", labels))


def _place(start: int, end: int) -> str:
    return f"left:{100 * min(start, _STEPS - 2) / _STEPS}%;width:{100 * (end - start) / _STEPS}%"


def _line(
    row: _Row, hosts: list[str], incidents: list[Incident], period: Period, *, is_extra: bool
) -> Element:
    bars = [
        e(
            f"a.{kind}.{incidents[number].cause.severity}",
            href=f"#incident-{number}",
            title=f"{incidents[number].cause.id}, {past_text.when(incidents[number])}",
            style=_place(_step(start, period), _step(end or period.end, period)),
        )
        for kind, numbers in (("felt", row.felt), ("cause", row.causes))
        for number in numbers[-_MAX_BARS:]
        for start, end in incidents[number].times[-_MAX_BARS:]
    ]
    gaps = [e("span.gap", title="Not watched", style=_place(*each)) for each in row.gaps]
    label: object = hosts[0]
    if hosts[1:]:
        label = e(
            "details", e("summary", counted(len(hosts), "host")), e("p.names", " ".join(hosts))
        )
    return e("div.line.row" + ".extra" * is_extra, e("div.who", label), e("div.track", gaps, bars))


def _card(number: int, incident: Incident) -> Element:
    cause = incident.cause
    title = [
        e("span.severity", cause.severity),
        f" {name_a_few(incident.hosts, 3)} ",
        e("code", cause.id),
        e("span.soft", f" {past_text.when(incident)}"),
    ]
    costs = [
        e("div", f"{each.job} of {each.submit} on {each.worker}: {each.effect}")
        for each in incident.costs[:_MAX_JOBS]
    ]
    return e(
        f"details.card.incident.{cause.severity}",
        e("summary", title),
        [e("p", each) for each in (cause.summary, *past_text.details(incident))],
        e("p", e("strong", "Fix:"), f" {cause.fix}"),
        shown(cause.evidence),
        e("div.names", costs),
        id=f"incident-{number}",
        data_cause=cause.id,
        data_jobs=" ".join(incident.jobs),
    )
