"""Joins the hosts' results into the pool's report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import TypedDict

from ...module_utils._pool_health.findings import (
    CRITICAL,
    HEALTHY,
    INFO,
    RANK,
    UNKNOWN,
    WARNING,
    status_of,
)
from ...module_utils._pool_health.interface import Deployed, Headroom, Severity, Status
from ...module_utils._probe.prober import ANSWERED
from .._paths import Path
from .._pool import KINDS, Members, all_hosts, servers_of
from .broken_paths import broken_paths, wrong_addresses
from .callers import ReportedCaller, monitors, refused_members, reported_callers
from .cases import Case, HostResults, Results, hosts_by_address, own_cases
from .causes import Causes
from .coverage import NotInInventory, not_in_inventory
from .pool_checks import missing_hosts, skewed_clocks, warn_of_watchers, without_early_alarms

FORMAT = 1


class Echo(TypedDict):
    id: str
    summary: str  # as it was found on the first of the hosts
    hosts: list[str]


class Cause(TypedDict):
    id: str
    severity: Severity
    summary: str
    evidence: dict[str, object]
    fix: str
    cure: dict[str, object]
    echoes: list[Echo]


class Elsewhere(TypedDict):
    host: str
    id: str


class Cure(TypedDict):
    id: str
    summary: str
    cure: dict[str, object]


class HostReport(TypedDict):
    kinds: list[str]
    findings: list[Cause]
    affected_by: list[Elsewhere]  # the causes under which its other findings are folded
    cures: list[Cure]  # of those too: a schedd needs its cure though a dead worker is the cause
    unchecked: list[str]
    headroom: Headroom | None
    deployed: Deployed | None
    paths: dict[str, Path]
    callers: list[ReportedCaller]
    status: Status


class Report(TypedDict):
    format: int
    generated: str
    status: Status
    counts: dict[str, int]
    left_out: int
    not_in_inventory: NotInInventory | None  # None if the collector could not be asked
    servers: list[str]
    hosts: dict[str, HostReport]


def build_report(
    members: Members, given: Results, now: float, inventory: Mapping[str, str] | None = None
) -> Report:
    """`inventory` has the host at each address, for those that were not asked too."""
    results = {host: given[host] for host in all_hosts(members) if host in given}
    host_at = {**(inventory or {}), **hosts_by_address(results)}
    cases, doubts = _investigate(members, results, host_at)
    echoes: dict[Case, list[Case]] = {}
    for each in (case for its in cases.values() for case in its if case.cause):
        echoes.setdefault(each.root, []).append(each)
    of_kind = {kind: set(members[kind]) for kind in KINDS}
    of_managers_alone = monitors(members, results)
    hosts = {}
    for host, its in results.items():
        entry = hosts[host] = _host(its, cases[host], echoes, doubts.get(host, ""))
        entry["kinds"] = [kind for kind in KINDS if host in of_kind[kind]]
        if facts := its.diagnosis["facts"]:
            entry["callers"] = reported_callers(facts["callers"], host_at, of_managers_alone)
    statuses = Counter(entry["status"] for entry in hosts.values())
    others = not_in_inventory(members, results)
    return {
        "format": FORMAT,
        "generated": datetime.fromtimestamp(now).astimezone().isoformat(timespec="seconds"),
        "status": status_of(statuses, complete=others is not None and not others["count"]),
        "counts": {status: statuses[status] for status in (CRITICAL, WARNING, UNKNOWN, HEALTHY)},
        "left_out": len(all_hosts(members)) - len(hosts),
        "not_in_inventory": others,
        "servers": servers_of(members),
        "hosts": hosts,
    }


def _investigate(
    members: Members, results: Results, host_at: Mapping[str, str]
) -> tuple[dict[str, list[Case]], dict[str, str]]:
    """Each host's findings, linked to their causes, and what is in doubt there."""
    paths = (pair for each in results.values() for pair in each.probed["paths"].items())
    answering = {host for host, path in paths if path["outcome"] == ANSWERED}
    cases = [
        case
        for host, each in results.items()
        for case in own_cases(host, each, answers_a_peer=host in answering)
    ]
    cases = without_early_alarms(results, cases)
    warn_of_watchers(results, cases)
    broken = broken_paths(results, set(servers_of(members)))
    stopped = {each.host for each in cases if each.bearing["stops"]}
    cases += [each for each in wrong_addresses(broken, results) if each.host not in stopped]
    critical = {each.host for each in cases if each.finding["severity"] == CRITICAL}
    missing, doubts = missing_hosts(members, results, critical)
    cases += refused_members(results, host_at)
    causes = Causes(members, results, [*skewed_clocks(results), *cases, *missing])
    causes.add_paths(broken)
    causes.link()
    return causes.cases, doubts


def _host(
    results: HostResults, cases: list[Case], echoes: dict[Case, list[Case]], doubt: str
) -> HostReport:
    health, probed = results.diagnosis["health"], results.probed
    findings = [_cause(each, echoes.get(each, [])) for each in cases if not each.cause]
    unchecked = (
        [*health["unchecked"], *probed["unchecked"], *filter(None, [doubt])] if health else []
    )
    roots = dict.fromkeys((c.root.host, c.root.id) for c in cases if c.root.host != c.host)
    severities = [each["severity"] for each in (*findings, *(case.finding for case in cases))]
    return HostReport(
        kinds=[],
        findings=sorted(findings, key=lambda each: -RANK[each["severity"]]),
        affected_by=[Elsewhere(host=host, id=its_id) for host, its_id in roots],
        cures=[
            Cure(id=each.id, summary=each.finding["summary"], cure=each.finding["cure"])
            for each in cases
            if each.finding["cure"] and each.finding["severity"] != INFO
        ],
        unchecked=unchecked,
        headroom=health["headroom"] if health else None,
        deployed=health["deployed"] if health else None,
        paths=probed["paths"],
        callers=[],
        status=status_of(severities, complete=not unchecked),
    )


def _cause(case: Case, folded: list[Case]) -> Cause:
    """It is as severe as its worst echo."""
    hosts: dict[str, dict[str, str]] = {}
    for each in (case, *folded):
        for echo in (*([each.finding] if each.cause else ()), *each.finding["echoes"]):
            hosts.setdefault(echo["id"], {}).setdefault(each.host, echo["summary"])
    finding = case.finding
    return Cause(
        id=finding["id"],
        severity=max((each.finding["severity"] for each in (case, *folded)), key=RANK.__getitem__),
        summary=finding["summary"],
        evidence=finding["evidence"],
        fix=finding["fix"],
        cure=finding["cure"],
        echoes=[
            Echo(id=its_id, summary=next(iter(said.values())), hosts=list(said))
            for its_id, said in hosts.items()
        ],
    )
