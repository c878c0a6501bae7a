"""The report for programs."""

from __future__ import annotations

import json

from ..findings import iso_time
from ..fleet.report import HostReport, Report
from .groups import deployments, finding_groups
from .past_data import past_data

FORMAT = 1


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
    del written["past"], written["summary_ages"], written["has_the_others"]
    written |= past_data(report.past)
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
