"""What the page's script needs to draw the timeline, and to search."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence

from ..._text import name_a_few, short_name
from ..explain.hosts import Hosts
from ..history.incidents import Incident, slug_of
from ..history.past import Past
from ..history.times import Period
from ..logs.stamps import zone_at
from .html import Element

MAX_RUNS = 20_000
_MAX_GAPS = 50


def timeline_data(past: Past, incidents: Sequence[Incident], hosts: Sequence[str]) -> Element:
    """`incidents` come worst first, so the runs that do not fit are of the least of them."""
    named = (host for each in incidents for host in (*each.hosts, *each.felt_by))
    numbers = {host: number for number, host in enumerate(dict.fromkeys([*hosts, *named]))}
    told, room = [], MAX_RUNS
    for each in incidents:
        told.append(_incident(each, numbers, room))
        room = max(0, room - len(each.costs))
    subnets = Hosts({}, addresses={host: node["calls_from"] for host, node in past.nodes.items()})
    unwatched = set(past.without_record)
    data = {
        "period": past.period,
        "zones": _zones(past.period),
        "hosts": [_host(each, past, subnets, has_no_record=each in unwatched) for each in numbers],
        "incidents": told,
    }
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return Element(f'<script type="application/json" id="data">{text}</script>')


def _host(host: str, past: Past, subnets: Hosts, *, has_no_record: bool) -> dict[str, object]:
    node = past.nodes.get(host)
    names = [host, *((node["machine"], *node["addresses"]) if node else ())]
    group = "workers without a record" if has_no_record else ""
    if node and node["kinds"] == ["worker"]:
        group = next(iter(subnets.subnets_of(host)), "workers of no known subnet")
    gaps = [past.period] if has_no_record else past.unwatched.get(host, [])
    longest = sorted(gaps, key=lambda gap: gap[0] - gap[1])[:_MAX_GAPS]
    return {
        "name": host,
        "slug": slug_of(host),
        "names": sorted({form for each in names for form in (each.lower(), short_name(each))}),
        "group": group,
        "gaps": [[round(start), round(end)] for start, end in sorted(longest)],
    }


def _incident(incident: Incident, numbers: dict[str, int], room: int) -> dict[str, object]:
    kinds = {each.id for each in (incident.cause, *incident.echoes)}
    others = [*incident.peers, *(() if incident.costs else incident.named_jobs)]
    runs = [
        {
            "job": each.job,
            "owner": each.owner.strip("?"),
            "submit": each.submit,
            "worker": each.worker,
            "effect": each.effect,
            "start": round(each.attempt),
            "end": each.until and round(each.until),
            "lost": each.lost_seconds * each.cores,
        }
        for each in incident.costs[:room]
    ]
    return {
        "id": incident.reference,
        "title": f"{incident.cause.id} on {name_a_few(incident.hosts, 2)}",
        "severity": incident.cause.severity,
        "names": [each.lower() for each in (incident.reference, incident.place, *kinds, *others)],
        "times": incident.times,
        "on": [[numbers[host], times] for host, times in incident.times_on.items()],
        "felt": [numbers[host] for host in incident.felt_by],
        "runs": runs,
    }


def _zones(period: Period) -> list[dict[str, object]]:
    """Each offset from UTC that the period has. Clocks change at a quarter of an hour."""
    zones: list[dict[str, object]] = []
    step = 900 if period.end - period.start < 400 * 86400 else 86400
    for moment in range(int(period.start) // step * step, int(period.end) + step, step):
        offset = time.localtime(moment).tm_gmtoff
        if not zones or zones[-1]["offset"] != offset:
            zones.append({"from": moment, "offset": offset, "name": zone_at(moment)})
    return zones
