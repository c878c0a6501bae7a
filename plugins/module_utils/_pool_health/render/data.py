"""The report for programs: its JSON, and a Prometheus textfile."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping

from ..findings import iso_time
from ..fleet.report import HostReport, Report
from .groups import deployments, finding_groups, headrooms

FORMAT = 1
_MAX_SUBMIT_NODES = 100  # No other series has a host's name, so their number is bounded.


def render_json(report: Report) -> str:
    causes = [
        {
            "id": each.example.id,
            "severity": each.example.severity,
            "summary": each.example.summary,
            "hosts": list(each.findings),
        }
        for each in finding_groups(report)
    ]
    deployed = [{**each.deployed, "hosts": each.hosts} for each in deployments(report)]
    written = {"causes": causes, "deployed": deployed, "format": FORMAT, **report._asdict()}
    written["generated"] = iso_time(report.generated)
    written["hosts"] = {host: _host(entry) for host, entry in report.hosts.items()}
    return json.dumps(written, indent=1) + "\n"


def _host(entry: HostReport) -> dict[str, object]:
    causes = dict.fromkeys((each.host, each.id) for each in entry.affected_by)
    written = entry._asdict() | {
        "findings": [each.as_result() for each in entry.findings],
        "affected_by": [{"host": host, "id": id_} for host, id_ in causes],
        "cures": [{"id": f.id, "summary": f.summary, "cure": f.cure} for f in entry.curable],
        "unchecked": list(map(str, entry.unchecked)),
    }
    del written["curable"]
    return written


def render_metrics(report: Report) -> str:
    hosts = report.hosts.values()
    findings = Counter(
        labels
        for entry in hosts
        for labels in {_labels(id=f.id, severity=f.severity) for f in entry.findings}
    )
    outcomes = Counter(path["outcome"] for entry in hosts for path in entry.paths.values())
    rooms = {_labels(host=host): room for host, room in headrooms(report)[:_MAX_SUBMIT_NODES]}
    counts = {_labels(status=status): count for status, count in report.counts.items()}
    gauges: dict[str, tuple[str, Mapping[str, int]]] = {
        "checked_timestamp_seconds": (
            "When health.yml wrote this.",
            {"": int(report.generated)},
        ),
        "verdict": (
            "1 for the pool's status, and 0 for the others.",
            {labels: int(labels == _labels(status=report.status)) for labels in counts},
        ),
        "hosts": ("Hosts with each status.", counts),
        "hosts_left_out": ("Hosts outside --limit or the sample.", {"": report.left_out}),
        "machines_not_in_inventory": (
            "Machines that the collector lists and the inventory lacks.",
            {"": others["count"]} if (others := report.not_in_inventory) else {},
        ),
        "finding_hosts": ("Hosts on which a finding is a cause.", findings),
        "paths": (
            "Paths between hosts with each outcome.",
            {_labels(outcome=outcome): count for outcome, count in outcomes.items()},
        ),
        "running_jobs": (
            "Jobs that a submit node runs.",
            {labels: room["running_jobs"] for labels, room in rooms.items()},
        ),
        "headroom_jobs": (
            "More jobs for which a submit node has ports and descriptors.",
            {labels: room["more_jobs"] for labels, room in rooms.items()},
        ),
    }
    lines = []
    for suffix, (meaning, samples) in gauges.items():
        name = f"poolnet_health_{suffix}"
        lines += [f"# HELP {name} {meaning}", f"# TYPE {name} gauge"]
        lines += [f"{name}{labels} {value}" for labels, value in sorted(samples.items())]
    return "\n".join(lines) + "\n"


def _labels(**values: str) -> str:
    escapes = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})
    pairs = (f'{name}="{value.translate(escapes)}"' for name, value in values.items())
    return "{" + ",".join(pairs) + "}"
