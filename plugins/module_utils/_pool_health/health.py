"""The work and the result of the health module."""

from __future__ import annotations

import os
import time
from pathlib import Path

from .._node.errors import NodeError
from .._text import counted
from .evidence import Evidence
from .findings import FAIL_ON, INFO, Finding, Unchecked, status_of
from .gather import Host
from .instance import choose_instance
from .interface import HealthRequest, HealthResult
from .logs.folder import read_copied_logs
from .logs.stamps import parse_duration
from .rules.registry import diagnose

_TIMEOUT = 10
RECENT = 600  # long enough to span bursts that come every few minutes


def check_health(request: HealthRequest) -> HealthResult:
    evidence, seconds = examine(request, _TIMEOUT)
    findings, unchecked = judge(evidence, seconds)
    unchecked += _doubts_of_address(evidence)
    status = status_of((each.severity for each in findings), complete=not unchecked)
    return {
        "msg": _message(status, findings, unchecked, evidence),
        "status": status,
        "findings": [each.as_result() for each in findings],
        "unchecked": list(map(str, unchecked)),
        "daemons": evidence.advertised(),
        "headroom": evidence.ports.headroom() if evidence.ports else None,
        "deployed": evidence.deployed,
    }


def examine(request: HealthRequest, timeout: float) -> tuple[Evidence, float | None]:
    """The evidence, and how many seconds of the logs it covers."""
    since, log_dir = (request["since"] or "").strip(), (request["log_dir"] or "").strip()
    nat_idle_timeout = request["nat_idle_timeout"]
    _validate(log_dir, request["fail_on"].strip().lower(), nat_idle_timeout)
    choose_instance(request["condor_config"])
    evidence = Evidence(time.time(), nat_idle_timeout=nat_idle_timeout or 0)
    host = Host(evidence, timeout)
    is_copy = bool(log_dir) and not host.keeps_logs_in(Path(log_dir))
    try:
        seconds = parse_duration(since) if since else None if is_copy else RECENT
    except ValueError as error:
        raise NodeError(f"since: {error}.") from None
    cutoff = None if seconds is None else max(1.0, evidence.now - seconds)
    if is_copy:
        reading = read_copied_logs(Path(log_dir), host.clock(), cutoff)
        evidence.bursts = reading.bursts
        evidence.unchecked = [Unchecked("Logs", why) for why in reading.unchecked]
        why = "log_dir holds copies, so only they were read."
        evidence.could_not_check("Sockets, daemons and settings", why)
    else:
        host.gather(cutoff)
    return evidence, seconds


def judge(evidence: Evidence, seconds: float | None) -> tuple[list[Finding], list[Unchecked]]:
    wants_history = seconds is None or seconds > RECENT
    everything = diagnose(evidence)
    findings = [
        e.as_history() if e.passed else e for e in everything if wants_history or not e.passed
    ]
    return findings, evidence.unchecked + [each.doubt for each in everything if each.doubt]


def _doubts_of_address(evidence: Evidence) -> list[Unchecked]:
    """Only a peer can settle them, which in the playbook one does."""
    addresses = evidence.addresses
    if not addresses or not addresses.shared or addresses.shared.is_behind_ccb:
        return []
    hosts = [each.host for each in addresses.shared.addresses]
    if evidence.calls_from in {"", *hosts}:
        return []
    why = (
        f"it calls its collector from {evidence.calls_from}. {addresses.chosen_by[hosts[0]]}"
        " health.yml tries it from peers."
    )
    return [Unchecked(f"Whether peers reach {hosts[0]}, which this host advertises", why)]


def _validate(log_dir: str, fail_on: str, nat_idle_timeout: int | None) -> None:
    if fail_on not in FAIL_ON:
        raise NodeError(f"fail_on: {fail_on!r} must be one of {', '.join(FAIL_ON)}.")
    if nat_idle_timeout is not None and nat_idle_timeout < 0:
        raise NodeError("nat_idle_timeout must be a number of seconds, or 0 for no NAT.")
    if log_dir and not os.path.exists(log_dir):
        raise NodeError(
            f"log_dir: this account sees no {log_dir} on this host. For logs on the controller,"
            " run the module on localhost."
        )


def _message(
    status: str, findings: list[Finding], unchecked: list[Unchecked], evidence: Evidence
) -> str:
    parts = [f"{status}:"]
    if findings and findings[0].severity != INFO:
        parts.append(findings[0].summary)
        others = findings[1:]
    else:
        answered = len({each.target.daemon for each in evidence.probes})
        parts.append(
            f"no fault in what could be checked. Not checked: {unchecked[0]}"
            if unchecked
            else f"{counted(answered, 'daemon')} answered, and no fault was found."
        )
        others = findings
    if others:
        parts.append(f"Also: {', '.join(dict.fromkeys(each.id for each in others))}.")
    return " ".join(" ".join(parts).split())
