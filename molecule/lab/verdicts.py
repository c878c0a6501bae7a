"""Waits for health, at its default settings, to name a fault and then to let it go."""

# ruff: noqa: S101
from __future__ import annotations

import json
import time
from collections.abc import Callable
from typing import Any

from .playbooks import Run
from .podman import shell

Finding = dict[str, Any]
_PATIENCE = 90  # seconds; health gives a daemon a minute to be listed


def only_cause(
    look: Callable[[], tuple[Run, dict[str, Any]]], finding: str, severity: str, *hosts: str
) -> Finding:
    """The playbook's one fault, which it puts on just these hosts."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        run, report = look()
        causes = [each for each in report["causes"] if each["severity"] != "info"]
        named = {(each["id"], each["severity"]) for each in causes}
        blamed = {host.partition(".")[0] for each in causes for host in each["hosts"]}
        if (named, blamed) == ({(finding, severity)}, set(hosts)):
            assert run.status == 2, run.output
            found = report["hosts"][causes[0]["hosts"][0]]["findings"]
            return dict(next(each for each in found if each["id"] == finding))
        assert time.monotonic() < deadline, run.output


def on_host(node: str) -> dict[str, Any]:
    """What the installed poolnet-health says there."""
    return dict(json.loads(shell(node, "poolnet-health --json", check=False)))


def only_finding(node: str, finding: str, severity: str) -> Finding:
    def faults(result: dict[str, Any]) -> list[Finding]:
        return [each for each in result["findings"] if each["severity"] != "info"]

    def is_named(result: dict[str, Any]) -> bool:
        return [(each["id"], each["severity"]) for each in faults(result)] == [(finding, severity)]

    return faults(_until(node, is_named))[0]


def require_healthy_host(node: str) -> None:
    _until(node, lambda result: result["status"] == "healthy")


def words_of(finding: Finding) -> str:
    return f"{finding['summary']} {finding['fix']}"


def _until(node: str, is_final: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
    deadline = time.monotonic() + _PATIENCE
    while not is_final(result := on_host(node)):
        assert time.monotonic() < deadline, json.dumps(result, indent=1)
        time.sleep(3)
    return result
