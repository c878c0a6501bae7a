"""What a period's incidents cost, by cause, host and owner, beside what ran."""

from __future__ import annotations

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._text import counted, name_a_few
from ..findings import iso_time
from ..history.costs import LOSES_THE_WORK, NETWORK
from ..history.incidents import Cost, Incident
from ..history.past import Past

HOUR = 3600
_FORMULA = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet would work out a cell that begins so.
_MAX_NAMED = 3


class Loss(NamedTuple):
    name: str
    jobs: int
    core_hours: float


class Losses(NamedTuple):
    total: Loss
    network: Loss  # the part of it
    by: dict[str, list[Loss]]  # cause, host and owner, each with its worst first
    core_hours_run: float
    counted_share: float  # of the period, for which that is known
    watched_share: float  # of the hosts' time in the period
    submit_nodes: list[str]  # whose jobs these are


def losses_in(past: Past) -> Losses:
    lost = list(_lost_runs(past))
    groups: dict[str, dict[str, list[Cost]]] = {
        each: defaultdict(list) for each in ("cause", "host", "owner")
    }
    for incident, cost in lost:
        groups["cause"][incident.cause.id].append(cost)
        groups["host"][cost.worker if cost.worker in incident.times_on else incident.place].append(
            cost
        )
        groups["owner"][cost.owner.strip("?") or "not known"].append(cost)
    length, usage = max(1, past.period.end - past.period.start), past.usage.values()
    return Losses(
        _summed("all", (cost for _incident, cost in lost)),
        _summed("network", (cost for each, cost in lost if each.cause.id in NETWORK)),
        {
            by: sorted(map(_summed, group, group.values()), key=lambda e: (-e.core_hours, e.name))
            for by, group in groups.items()
        },
        sum(each.core_seconds for each in usage) / HOUR,
        min([1, *(each.counted_seconds / length for each in usage)]),
        past.watched_share,
        sorted(past.usage),
    )


def _lost_runs(past: Past) -> Iterator[tuple[Incident, Cost]]:
    """A run is lost once, in the period in which it ended."""
    start, end = past.period
    for incident in past.incidents:
        for each in incident.costs:
            if each.effect in LOSES_THE_WORK and start <= (each.until or end) <= end:
                yield incident, each


def _summed(name: str, costs: Iterable[Cost]) -> Loss:
    runs = list(costs)
    core_seconds = sum(each.lost_seconds * each.cores for each in runs)
    return Loss(name, len({(each.submit, each.job) for each in runs}), core_seconds / HOUR)


def core_hours(amount: float) -> str:
    return f"{amount:,.{0 if amount >= 100 or not amount else 1 if amount >= 1 else 3}f} core-hours"


def percent(share: float) -> str:
    """Rounded down, so that a part is never told as the whole."""
    return f"{int(100 * share + 1e-6)}%"


def sentence(losses: Losses) -> str:
    watched = f"The hosts were watched for {percent(losses.watched_share)} of the period."
    if not losses.submit_nodes:
        return f"{watched} Only a submit node's record has what jobs lost."
    total, share = losses.total, losses.counted_share
    lost = "No run of a job was lost to an incident"
    if total.jobs:
        lost = (
            f"Incidents cost {counted(total.jobs, 'job')} {core_hours(total.core_hours)}, of which"
            f" the network's were {core_hours(losses.network.core_hours)}"
        )
    part = f", counted over {percent(share)} of the period" if share < 0.95 else ""
    ran = f"{core_hours(losses.core_hours_run)} from {name_a_few(losses.submit_nodes, _MAX_NAMED)}"
    ran = f"Jobs ran {ran}{part}." if share else "How much ran is not on record."
    return f"{lost}. {ran} {watched}"


def losses_told(losses: Losses) -> list[str]:
    lines = [sentence(losses)]
    for by, rows in losses.by.items() if losses.total.jobs else ():
        told = (f"{e.name} {core_hours(e.core_hours)}, {counted(e.jobs, 'job')}" for e in rows)
        lines.append(f"By {by}: {name_a_few(told, _MAX_NAMED, '; ')}.")
    return lines


def losses_data(losses: Losses) -> dict[str, object]:
    def row(loss: Loss) -> dict[str, object]:
        return {"jobs": loss.jobs, "core_hours": round(loss.core_hours, 4)}

    return {
        "lost": row(losses.total),
        "lost_to_the_network": row(losses.network),
        **{f"by_{by}": {e.name: row(e) for e in rows} for by, rows in losses.by.items()},
        "core_hours_run": round(losses.core_hours_run, 4),
        "counted_share": round(losses.counted_share, 4),
        "watched_share": round(losses.watched_share, 4),
        "submit_nodes": losses.submit_nodes,
    }


def render_csv(past: Past) -> str:
    """With the mark by which Excel knows UTF-8."""
    losses, text = losses_in(past), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    titles = "by", "name", "jobs_lost", "core_hours_lost", "core_hours_run", "watched_percent"
    writer.writerow([*titles, "start", "end"])
    period = [round(losses.core_hours_run, 4), int(100 * losses.watched_share)]
    for by, rows in {"total": [losses.total, losses.network], **losses.by}.items():
        for name, jobs, lost in rows:
            cell = f"'{name}" if name.lstrip().startswith(_FORMULA) else name
            writer.writerow([by, cell, jobs, round(lost, 4), *period, *map(iso_time, past.period)])
    return f"\N{BYTE ORDER MARK}{text.getvalue()}"
