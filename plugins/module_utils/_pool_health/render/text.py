"""The report for a terminal, or for cron's mail."""

from __future__ import annotations

from collections import Counter

from ..._probe.interface import BEHIND_CCB
from ..._probe.prober import ANSWERED
from ..._text import counted, name_a_few
from ..findings import Echo
from ..fleet.report import Report
from ..interface import Deployed
from ..out_of_service import SUMMARIES
from .groups import deployments, finding_groups, headrooms, unchecked_groups, who
from .past_text import render_past
from .wrapping import wrap

_MAX_NAMED = 5
_CLOSED = {"worker_closed", "closed_by_policy"}


def verdict(report: Report) -> str:
    return f"{report.status.upper()}: {totals(report)}"


def totals(report: Report) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in report.counts.items() if count)
    paths = Counter(
        path["outcome"] for entry in report.hosts.values() for path in entry.paths.values()
    )
    behind_ccb = paths.pop(BEHIND_CCB, 0)
    text = f"{counted(len(report.hosts), 'host')} ({counts})."
    ids = Counter(each.id for entry in report.hosts.values() for each in entry.findings)
    if resting := [f"{ids[state]:,} {state}" for state in SUMMARIES if ids[state]]:
        text += f" Taking no jobs: {', '.join(resting)}."
    if closed := sum(any(e.id in _CLOSED for e in h.findings) for h in report.hosts.values()):
        text += f" Closed to some or all jobs: {closed:,}."
    if paths:
        text += f" {paths[ANSWERED]:,} of {counted(sum(paths.values()), 'path')} answered."
    if behind_ccb:
        text += f" Not probed: {counted(behind_ccb, 'path')} through CCB."
    if ages := report.summary_ages:
        text += f" {counted(len(ages), 'host')} as the collector has them, up to {max(ages)} s ago."
    if report.left_out:
        text += f" Not checked: {counted(report.left_out, 'host')} outside --limit or the sample."
    if (others := report.not_in_inventory) and others["count"]:
        how = "Checked only from outside" if report.has_the_others else "Not checked"
        text += f" {how}: {counted(others['count'], 'machine')} that the inventory lacks."
    return text


def render_summary(report: Report) -> str:
    blocks = [wrap(verdict(report))]
    for group in finding_groups(report):
        hosts, example = list(group.findings), group.example
        where = f"(on {hosts[0]}) " if hosts[1:] else ""
        lines = [
            f"[{example.severity}] {example.id}",
            wrap(f"{group.who}: {where}{example.summary}", "  "),
            wrap(f"Fix: {example.fix}", "  "),
        ]
        if echoes := [_echo(report, each, hosts) for each in group.echoes]:
            lines.append(wrap(f"This also explains: {'; '.join(echoes)}", "  "))
        if hosts[1:]:
            lines.append(wrap(f"Hosts: {name_a_few(hosts, _MAX_NAMED)}", "  "))
        blocks.append("\n".join(lines))
    blocks += [wrap(f"[not checked] {hosts}: {text}") for hosts, text in unchecked_groups(report)]
    blocks += map(wrap, report.remarks)
    rooms = [
        f"{host} runs {counted(room['running_jobs'], 'job')}, and has ports and descriptors for"
        f" {room['more_jobs']:,} more."
        for host, room in headrooms(report)[:_MAX_NAMED]
    ]
    rows = deployments(report)
    deployed = [wrap(f"{row.who}: {_deployed(row.deployed)}") for row in rows[:_MAX_NAMED]]
    if rows[_MAX_NAMED:]:
        deployed.append(f"The page has {counted(len(rows) - _MAX_NAMED, 'more deployment')}.")
    blocks += ["\n".join(deployed), "\n".join(rooms)]
    blocks += [render_past(report.past).rstrip()] if report.past else []
    return "\n\n".join(filter(None, blocks)) + "\n"


def _echo(report: Report, echo: Echo, at_fault: list[str]) -> str:
    is_elsewhere = not set(echo.hosts) <= set(at_fault)
    return echo.id + (f" on {who(report, echo.hosts)}" if is_elsewhere else "")


def _deployed(deployed: Deployed) -> str:
    daemon = {"python": "our daemon", "stock": f"stock ({deployed['why_stock']})"}
    parts = [
        f"HTCondor {deployed['htcondor']}",
        daemon.get(deployed["shared_port"], "no shared port daemon"),
        f"firewall {deployed['firewall']}",
        *(["a restart pending"] if deployed["pending_restart"] else []),
    ]
    return f"{', '.join(parts)}."
