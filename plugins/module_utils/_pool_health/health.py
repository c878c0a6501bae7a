"""The work and the result of the health module."""

from __future__ import annotations

import os
import time
from pathlib import Path

from .._node.errors import NodeError
from .._text import counted
from .evidence import Evidence
from .facts import pool_facts
from .findings import FAIL_ON, INFO, Finding, status_of
from .gather import Host
from .instance import choose_instance
from .interface import FleetRequest, FleetResult, HealthRequest, HealthResult
from .logs.folder import read_copied_logs
from .logs.stamps import parse_duration
from .rules.registry import diagnose

_TIMEOUT = 10
_RECENT = 600  # long enough to span bursts that come every few minutes


def check_health(request: HealthRequest) -> HealthResult:
    evidence, findings = _examine(request, _TIMEOUT)
    evidence.unchecked += _doubts_of_address(evidence)
    return _result(evidence, findings)


def check_for_fleet(request: FleetRequest) -> FleetResult:
    asked = HealthRequest(
        condor_config=request["condor_config"],
        log_dir=None,
        since=request["since"],
        fail_on="never",
        nat_idle_timeout=request["nat_idle_timeout"],
    )
    evidence, findings = _examine(asked, request["timeout"])
    facts = pool_facts(evidence, findings, with_roster=request["with_roster"])
    return FleetResult(health=_result(evidence, findings), facts=facts)


def _examine(request: HealthRequest, timeout: float) -> tuple[Evidence, list[Finding]]:
    since, log_dir = (request["since"] or "").strip(), (request["log_dir"] or "").strip()
    nat_idle_timeout = request["nat_idle_timeout"]
    _validate(log_dir, request["fail_on"].strip().lower(), nat_idle_timeout)
    choose_instance(request["condor_config"])
    evidence = Evidence(time.time(), nat_idle_timeout=nat_idle_timeout or 0)
    host = Host(evidence, timeout)
    is_copy = bool(log_dir) and not host.keeps_logs_in(Path(log_dir))
    try:
        seconds = parse_duration(since) if since else None if is_copy else _RECENT
    except ValueError as error:
        raise NodeError(f"since: {error}.") from None
    cutoff = None if seconds is None else max(1.0, evidence.now - seconds)
    if is_copy:
        reading = read_copied_logs(Path(log_dir), host.clock(), cutoff)
        evidence.sightings = reading.sightings
        evidence.unchecked = [
            *reading.unchecked,
            "Sockets, daemons and settings: log_dir holds copies, so only they were read.",
        ]
    else:
        host.gather(cutoff)
    wants_history = seconds is None or seconds > _RECENT
    everything = diagnose(evidence)
    findings = [_as_history(each) for each in everything if wants_history or not each.passed]
    evidence.unchecked += [each.doubt for each in everything if each.doubt]
    return evidence, findings


def _result(evidence: Evidence, findings: list[Finding]) -> HealthResult:
    status = status_of((each.severity for each in findings), complete=not evidence.unchecked)
    return {
        "msg": _message(status, findings, evidence),
        "status": status,
        "findings": [each.as_result() for each in findings],
        "unchecked": evidence.unchecked,
        "daemons": _addresses(evidence),
        "headroom": evidence.ports.headroom() if evidence.ports else None,
        "deployed": evidence.deployed,
    }


def _doubts_of_address(evidence: Evidence) -> list[str]:
    """Only a peer can settle them, which in the playbook one does."""
    addresses = evidence.addresses
    if not addresses or not addresses.shared or addresses.shared.is_behind_ccb:
        return []
    hosts = [each.host for each in addresses.shared.addresses]
    if evidence.calls_from in {"", *hosts}:
        return []
    doubt = (
        f"Whether peers reach {hosts[0]}, which this host advertises: it calls its collector from"
        f" {evidence.calls_from}. {addresses.chosen_by[hosts[0]]} health.yml tries it from peers."
    )
    return [doubt]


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


def _as_history(finding: Finding) -> Finding:
    if not finding.passed or finding.severity == INFO:
        return finding
    return finding._replace(severity=INFO, summary=f"This has passed. {finding.summary}")


def _addresses(evidence: Evidence) -> dict[str, str]:
    targets = (each.target for each in evidence.probes)
    return {each.daemon: str(each.advertised) for each in targets if each.advertised}


def _message(status: str, findings: list[Finding], evidence: Evidence) -> str:
    parts = [f"{status}:"]
    if findings and findings[0].severity != INFO:
        parts.append(findings[0].summary)
        others = findings[1:]
    else:
        answered = len({each.target.daemon for each in evidence.probes})
        parts.append(
            f"no fault in what could be checked. Not checked: {evidence.unchecked[0]}"
            if evidence.unchecked
            else f"{counted(answered, 'daemon')} answered, and no fault was found."
        )
        others = findings
    if others:
        parts.append(f"Also: {', '.join(dict.fromkeys(each.id for each in others))}.")
    return " ".join(" ".join(parts).split())
