"""The report as one HTML page that needs nothing else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..fleet.report import Report
from ..history.past import Past
from ..interface import Headroom
from ..logs.stamps import show_time
from . import groups, past_page
from .html import Element, document, shown, table
from .html import element as e
from .text import totals

_MAX_EXAMPLES = 3
_HEADLINES = {
    "healthy": "The pool is healthy now",
    "unknown": "No fault found, but not everything was checked",
    "warning": "The pool needs attention",
    "critical": "The pool has critical faults",
}
_ARROWS = (
    "→ the row calls the column; ← the column calls the row. Hosts that fare alike share a row."
)


def render_page(report: Report) -> str:
    checked = f"HTCondor networking, checked {show_time(report.generated)}"
    findings = [_finding(report, each) for each in groups.finding_groups(report)]
    unchecked = [
        e("p.card.unknown", e("strong", f"{hosts}:"), f" {text}")
        for hosts, text in groups.unchecked_groups(report)
    ]
    past = report.past
    sections = {
        "worst": ("The period's worst", past_page.worst_incidents(past) if past else []),
        "findings": ("Findings now", [*findings, *(e("p.soft", each) for each in report.remarks)]),
        "unchecked": ("Not checked", unchecked),
        **(_of_the_past(past, list(report.hosts)) if past else {}),
        "paths": ("Reachability", _paths(report) if report.servers else []),
        "callers": ("Callers that our firewall rules do not admit", _callers(report)),
        "deployed": ("What is deployed", _deployed(report)),
        "headroom": ("Headroom on the submit nodes", [_room(*p) for p in groups.headrooms(report)]),
    }
    header = e("h1", _HEADLINES[report.status]), e("p", totals(report)), e("p.soft", checked)
    return document(
        f"Pool health: {report.status}",
        e(f"header.card.{report.status}", *header),
        _main(sections),
    )


def render_past_page(past: Past) -> str:
    """For records that were saved, whose pool nobody watches any more."""
    title = "The incidents that the watchers had recorded"
    worst = {"worst": ("The period's worst", past_page.worst_incidents(past))}
    return document(title, e("h1", title), _main(worst | _of_the_past(past, list(past.nodes))))


def _of_the_past(past: Past, hosts: list[str]) -> dict[str, tuple[str, list[Element]]]:
    return {
        "timeline": ("Incidents", past_page.incidents(past, hosts)),
        "costs": ("What they cost", past_page.costs(past)),
    }


def _main(sections: Mapping[str, tuple[str, Sequence[Element]]]) -> Element:
    filled = ((name, title, parts) for name, (title, parts) in sections.items() if parts)
    return e("main", [e("section", e("h2", title), *parts, id=n) for n, title, parts in filled])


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


def _hosts(who: str, hosts: list[str]) -> object:
    return e("details", e("summary", who), e("p.names", ", ".join(hosts))) if hosts[1:] else who


def _paths(report: Report) -> list[Element]:
    def ways(there: str, back: str) -> list[str]:
        return [e(f"span.{there}", f"→ {there}"), " ", e(f"span.{back}", f"← {back}")]

    rows = [
        [_hosts(row.who, row.hosts), *(ways(*cell) if cell else "" for cell in row.cells)]
        for row in groups.matrix_rows(report)
    ]
    return [*table(["", *report.servers], rows), e("p.soft", _ARROWS)]


def _callers(report: Report) -> list[Element]:
    rows = [
        [
            [
                caller["address"],
                e("div.soft", f"{caller['host']}, of the pool" if caller["host"] else "a stranger"),
            ],
            f"{caller['port']}/{caller['protocol']}",
            f"{calls:,}",
            _hosts(who, hosts),
            "refused" if caller["is_refused"] else "would be refused",
            e("code", caller["to_admit"]),
        ]
        for who, hosts, caller, calls in groups.caller_rows(report)
    ]
    return table(("Caller", "Port", "Calls", "To", "Outcome", "To admit it"), rows)


def _deployed(report: Report) -> list[Element]:
    rows = [
        [
            _hosts(who, hosts),
            deployed["htcondor"],
            [
                deployed["shared_port"].replace("python", "ours"),
                e("div.soft", deployed["why_stock"]),
            ],
            deployed["firewall"],
            "; ".join(deployed["pending_restart"]) or "nothing",
        ]
        for who, hosts, deployed in groups.deployments(report)
    ]
    titles = ("", "HTCondor", "Shared port", "Our firewall rules", "Waits for a restart")
    return table(titles, rows)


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
