"""The work and the result of the health module."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .._node.errors import NodeError
from .._pool_watch.lists import Lists, read_lists
from .._text import counted
from .accepted import Accepted, quieted
from .credentials.facts import WARNING_DAYS
from .evidence import Evidence
from .expiry import with_expiry
from .findings import FAIL_ON, HEALTHY, INFO, RANK, Finding, Unchecked, fails, status_of
from .gather import Host
from .history.confirmed import confirmed_findings
from .history.local import own_past, read_history
from .history.over import marked_if_over
from .history.past import USUAL, Past, refusals_in
from .history.periods import bursts_of, is_near, period_of
from .history.records import History
from .history.story import parse_job
from .history.times import Period, parse_period, spoken
from .instance import choose_instance
from .interface import HealthRequest, HealthResult, Status
from .logs.folder import read_copied_logs
from .render.past_data import incident_data, span_data, story_data

_TIMEOUT = 10
_USUAL_TIMERS = {"UPDATE_INTERVAL": 300, "NEGOTIATOR_INTERVAL": 60}
RECENT = 600  # long enough to span bursts that come every few minutes


class Checked(NamedTuple):
    status: Status
    message: str
    findings: list[Finding]
    unchecked: list[Unchecked]
    evidence: Evidence
    past: Past | None  # None for a copy of logs
    history: History | None

    def with_more(self, findings: list[Finding], unchecked: list[Unchecked]) -> Checked:
        findings, unchecked = self.findings + findings, self.unchecked + unchecked
        return _checked(findings, unchecked, self.evidence, self.past, self.history)

    def fails(self, fail_on: str) -> bool:
        lasting = (each.severity for each in self.findings if each.lasts)
        return fails(
            status_of(lasting, complete=not self.unchecked or self.status == HEALTHY), fail_on
        )


def check(request: HealthRequest) -> Checked:
    try:
        job = None if request["job"] in (None, "") else parse_job(request["job"])
    except ValueError as error:
        raise NodeError(f"job: {error}.") from None
    evidence, seconds = examine(request, _TIMEOUT)
    past = history = None
    with evidence.checking("The watcher's record"):
        if not evidence.is_of_a_copy:
            period = period_of_history(request, evidence.now)
            history = read_history(period)
            past = own_past(period, history, job, request["condor_config"])
    findings, unchecked = judge(evidence, seconds, history)
    findings += refusals_in(history) if history else []
    return _checked(findings, unchecked + _doubts_of_address(evidence), evidence, past, history)


def _checked(
    findings: list[Finding],
    unchecked: list[Unchecked],
    evidence: Evidence,
    past: Past | None,
    history: History | None,
) -> Checked:
    lists, now = Lists() if evidence.is_of_a_copy else read_lists(), evidence.now
    accepted = Accepted(lists.accept)
    findings = [quieted(e, accepted.on_this_host(e, lists.name, now, now)) for e in findings]
    findings.sort(key=lambda each: -RANK[each.severity])
    is_complete = not unchecked or bool(accepted.reason_for("", [lists.name], now, now))
    status = status_of((each.severity for each in findings), complete=is_complete)
    message = _message(status, findings, unchecked, evidence)
    return Checked(status, message, findings, unchecked, evidence, past, history)


def as_result(checked: Checked) -> HealthResult:
    evidence, past = checked.evidence, checked.past
    told = [each.answer for each in past.stories] if past else []
    if past and past.incidents:
        told.append(f"On record: {counted(len(past.incidents), 'incident')}.")
    gaps = [span for spans in past.unwatched.values() for span in spans] if past else []
    return {
        "msg": " ".join([checked.message, *told]),
        "status": checked.status,
        "findings": [each.as_result() for each in checked.findings],
        "unchecked": list(map(str, checked.unchecked)),
        "daemons": evidence.advertised(),
        "headroom": evidence.ports.headroom() if evidence.ports else None,
        "deployed": evidence.deployed,
        "credentials": evidence.credentials.ends() if evidence.credentials else [],
        "incidents": list(map(incident_data, past.incidents)) if past else [],
        "unwatched": list(map(span_data, gaps)) if past and not past.without_record else None,
        "job": story_data(past.stories[0]) if past and past.stories else None,
    }


def period_of_history(request: HealthRequest, now: float) -> Period:
    return _period(request, now, None if request["job"] else USUAL)


def _period(request: HealthRequest, now: float, usual: float | None) -> Period:
    try:
        return parse_period(request["since"] or "", request["until"] or "", now, usual)
    except ValueError as error:
        raise NodeError(f"{error}.") from None


def examine(request: HealthRequest, timeout: float) -> tuple[Evidence, float | None]:
    """The evidence, and how many seconds of the logs it covers."""
    log_dir, nat_idle_timeout = (request["log_dir"] or "").strip(), request["nat_idle_timeout"]
    _validate(log_dir, request["fail_on"].strip().lower(), nat_idle_timeout)
    days = _warning_days(request.get("expiry_warning_days"))
    choose_instance(request["condor_config"])
    evidence = Evidence(time.time(), nat_idle_timeout=nat_idle_timeout or 0)
    evidence.expiry_warning_days = days
    host = Host(evidence, timeout)
    evidence.is_of_a_copy = bool(log_dir) and not host.keeps_logs_in(Path(log_dir))
    start, end = _period(request, evidence.now, None if evidence.is_of_a_copy else RECENT)
    if evidence.is_of_a_copy:
        reading = read_copied_logs(Path(log_dir), host.clock(), start or None)
        evidence.bursts = reading.bursts
        evidence.unchecked = [Unchecked("Logs", why) for why in reading.unchecked]
        why = "log_dir holds copies, so only they were read."
        evidence.could_not_check("Sockets, daemons and settings", why)
    else:
        host.gather(start or None)
    if end < evidence.now:
        evidence.bursts = [each for each in evidence.bursts if (each.first or 0) <= end]
    return evidence, round(evidence.now - start) if start else None


def judge(
    evidence: Evidence, seconds: float | None, history: History | None
) -> tuple[list[Finding], list[Unchecked]]:
    wants_history = seconds is None or seconds > RECENT
    found = list(map(_with_its_period, confirmed_findings(evidence, history)))
    everything = marked_if_over(found, evidence, history)
    if seconds == RECENT and not evidence.is_of_a_copy:
        everything = with_expiry(everything, evidence, RECENT)
    findings = [
        e.as_history() if e.passed else e for e in everything if wants_history or not e.passed
    ]
    return findings, evidence.unchecked + [each.doubt for each in everything if each.doubt]


def _with_its_period(finding: Finding) -> Finding:
    bursts = bursts_of(finding.spans)
    if not (period := period_of([start for start, _end in bursts])):
        return finding
    usual = [name for name, seconds in _USUAL_TIMERS.items() if is_near(period, seconds)]
    hint = f", which is the default of {usual[0]}" if usual else ""
    return replace(
        finding,
        summary=f"{finding.summary} It came in {len(bursts)} bursts, every {spoken(period)}{hint}.",
        evidence={**finding.evidence, "period_seconds": round(period)},
    )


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


def _warning_days(given: int | None) -> int:
    if given is not None and given < 0:
        raise NodeError("expiry_warning_days must be a number of days, or 0 for no early warning.")
    return WARNING_DAYS if given is None else given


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
