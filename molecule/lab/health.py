"""Ask the lab's hosts about their health, as a user would."""

from __future__ import annotations

import json
from typing import Any

from .playbooks import Run, ad_hoc, attempt
from .podman import LabError, shell, wait_for
from .pool import POOL, STATE

PAGE = STATE / "pool-health.html"


def health(node: str, **arguments: object) -> dict[str, Any]:
    return ad_hoc("health", node, "--become", **arguments)


def fleet(*options: str, **variables: Any) -> tuple[Run, dict[str, Any]]:  # noqa: ANN401
    """The run of playbooks/health.yml, and its JSON."""
    report = PAGE.with_suffix(".json")
    report.unlink(missing_ok=True)
    variables["pool_health_report_folder"] = str(STATE)
    run = attempt("playbooks/health.yml", *options, **variables)
    if not report.exists():
        raise LabError(f"health.yml wrote no report:\n{run.output}")
    return run, json.loads(report.read_text())


def faults(result: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """A host's findings by id, without those that are only information."""
    return {each["id"]: each for each in result["findings"][::-1] if each["severity"] != "info"}


def clear_logs() -> None:
    """So that no finding is another test's."""
    script = "for log in /var/log/condor/*Log*; do date '+%D %T Cleared.' > $log; done"
    for node in POOL:
        shell(node.name, script)


def wait_until_healthy(node: str) -> None:
    """By its live state, and by what its daemons log from now on."""
    wait_for(f"{node} to be healthy", lambda: health(node, since="3s")["status"] == "healthy")
