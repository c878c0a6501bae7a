"""The report as one HTML page that needs nothing else."""

from __future__ import annotations

from collections.abc import Sequence

from ..findings import iso_time
from ..fleet.report import Report
from ..interface import Headroom
from . import groups
from .html import Element, document, shown
from .html import element as e
from .text import totals
from .timeline import timeline

_MAX_EXAMPLES, _MAX_ROWS = 3, 40
_HEADLINES = {
    "healthy": "The pool is healthy",
    "unknown": "No fault found, but not everything was checked",
    "warning": "The pool needs attention",
    "critical": "The pool has critical faults",
}
_ARROWS = (
    "→ the row calls the column; ← the column calls the row. Hosts that fare alike share a row."
)


def render_page(report: Report) -> str:
    checked = f"HTCondor networking, checked {iso_time(report.generated).replace('T', ' ')}"
    findings = [_finding(report, each) for each in groups.finding_groups(report)]
    unchecked = [
        e("p.card.unknown", e("strong", f"{hosts}:"), f" {text}")
        for hosts, text in groups.unchecked_groups(report)
    ]
    sections = {
        "findings": ("Findings", findings or [e("p", "None.")]),
        "unchecked": ("Not checked", unchecked),
        "timeline": ("Incidents", timeline(report.past, list(report.hosts)) if report.past else []),
        "paths": ("Reachability", _paths(report) if report.servers else []),
        "callers": ("Callers that our firewall rules do not admit", _callers(report)),
        "deployed": ("What is deployed", _deployed(report)),
        "headroom": ("Headroom on the submit nodes", [_room(*p) for p in groups.headrooms(report)]),
    }
    header = e("h1", _HEADLINES[report.status]), e("p", totals(report)), e("p.soft", checked)
    return document(
        f"Pool health: {report.status}",
        e(f"header.card.{report.status}", *header),
        e("main", [e("section", e("h2", t), its, id=n) for n, (t, its) in sections.items() if its]),
    )


def _finding(report: Report, group: groups.Group) -> Element:
    hosts, example = list(group.findings), group.example
    echoes = [
        e(
            "p",
            [e("strong", groups.who(report, each.hosts)), " ", e("code", each.id)],
            f" On {each.hosts[0]}: " if each.hosts[1:] else " ",
            each.summary,
        )
        for each in group.echoes
    ]
    evidence: list[object] = [
        [e("p", e("strong", host)), shown(group.findings[host].evidence)]
        for host in hosts[:_MAX_EXAMPLES]
    ]
    if hosts[_MAX_EXAMPLES:]:
        evidence += [e("p.soft", "pool-health.json has the evidence of each of these:")]
        evidence += [e("p.names", ", ".join(hosts))]
    return e(
        f"article.card.{example.severity}",
        e("h3", e("span.severity", example.severity), f" {group.who} ", e("code", example.id)),
        e("p", e("span.soft", f"On {hosts[0]}: ") if hosts[1:] else "", example.summary),
        e("p", e("strong", "Fix:"), f" {example.fix}"),
        e("div.echoes.soft", "This also explains:", echoes) if echoes else "",
        e("details", e("summary", "Evidence and hosts" if hosts[1:] else "Evidence"), evidence),
    )


def _table(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> list[Element]:
    """The first cell of a row is its heading."""
    head = [e("th", title, scope="col") if title else e("td") for title in titles]
    body = [
        e("tr", e("th", heading, scope="row"), [e("td", cell) for cell in cells])
        for heading, *cells in rows[:_MAX_ROWS]
    ]
    table = e("div.card.scroll", e("table", e("thead", e("tr", head)), e("tbody", body)))
    more = e("p.soft", f"{len(rows) - _MAX_ROWS:,} more rows are in pool-health.json.")
    return [table, more] if rows[_MAX_ROWS:] else [table] if rows else []


def _hosts(who: str, hosts: list[str]) -> object:
    return e("details", e("summary", who), e("p.names", ", ".join(hosts))) if hosts[1:] else who


def _paths(report: Report) -> list[Element]:
    def ways(there: str, back: str) -> list[str]:
        return [e(f"span.{there}", f"→ {there}"), " ", e(f"span.{back}", f"← {back}")]

    rows = [
        [_hosts(row.who, row.hosts), *(ways(*cell) if cell else "" for cell in row.cells)]
        for row in groups.matrix_rows(report)
    ]
    return [*_table(["", *report.servers], rows), e("p.soft", _ARROWS)]


def _callers(report: Report) -> list[Element]:
    rows = [
        [
            [
                its["address"],
                e("div.soft", f"{its['host']}, of the pool" if its["host"] else "a stranger"),
            ],
            f"{its['port']}/{its['protocol']}",
            f"{calls:,}",
            _hosts(who, hosts),
            "refused" if its["is_refused"] else "would be refused",
            e("code", its["to_admit"]),
        ]
        for who, hosts, its, calls in groups.caller_rows(report)
    ]
    return _table(("Caller", "Port", "Calls", "To", "Outcome", "To admit it"), rows)


def _deployed(report: Report) -> list[Element]:
    rows = [
        [
            _hosts(who, hosts),
            its["htcondor"],
            [its["shared_port"].replace("python", "ours"), e("div.soft", its["why_stock"])],
            its["firewall"],
            "; ".join(its["pending_restart"]) or "nothing",
        ]
        for who, hosts, its in groups.deployments(report)
    ]
    titles = ("", "HTCondor", "Shared port", "Our firewall rules", "Waits for a restart")
    return _table(titles, rows)


def _room(host: str, room: Headroom) -> Element:
    running, more = room["running_jobs"], room["more_jobs"]
    percent = round(100 * running / (running + more), 1) if running + more else 100
    limit = e("span.soft", f"MAX_JOBS_RUNNING is {room['max_jobs_running']:,}.")
    bar = e("div", style=f"width: {percent}%")
    return e(
        f"div.card.{'critical' if percent >= 95 else 'warning' if percent >= 80 else 'healthy'}",
        e("p", e("strong", host), f": {running:,} running, room for {more:,} more. ", limit),
        e("div.bar", bar, role="img", aria_label=f"{percent}% used"),
        e("p.soft", f"The first limit is {room['limited_by']}."),
    )
