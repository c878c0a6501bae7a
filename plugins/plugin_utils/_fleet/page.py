"""The report as one HTML page that needs nothing else."""

from __future__ import annotations

import functools
from pathlib import Path

import jinja2

from .groups import (
    caller_rows,
    deployments,
    finding_groups,
    headrooms,
    matrix_rows,
    unchecked_groups,
    who,
)
from .report import Report
from .summary import totals

_TEMPLATE = Path(__file__).resolve().parents[3] / "roles/pool_health/templates/report.html.j2"


def render_page(report: Report) -> str:
    # Not Ansible's templating, which neither escapes nor is quick enough for thousands of hosts.
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = "{:,}".format
    return environment.from_string(_TEMPLATE.read_text("utf-8")).render(
        report=report,
        totals=totals(report),
        groups=finding_groups(report),
        unchecked=unchecked_groups(report),
        rows=matrix_rows(report),
        callers=caller_rows(report),
        deployments=deployments(report),
        who=functools.partial(who, report),
        headrooms=headrooms(report),
    )
