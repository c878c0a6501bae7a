"""Joins the hosts' results into the pool's report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..._members import KINDS, Members, all_hosts, servers_of
from ..._probe.interface import Path
from ..._probe.prober import ANSWERED
from ..accepted import Accepted, quieted
from ..catalogue import LOGINS, PATHS
from ..explain.engine import explain
from ..explain.hosts import Hosts
from ..findings import (
    CRITICAL,
    HEALTHY,
    INFO,
    RANK,
    UNKNOWN,
    WARNING,
    Finding,
    Unchecked,
    fails,
    status_of,
)
from ..history.past import Past
from ..interface import CredentialEnd, Deployed, Headroom, Status
from ..out_of_service import AWAY
from .broken_paths import failed_paths, wrong_addresses
from .callers import ReportedCaller, monitors, refused_members, reported_callers
from .coverage import NotInInventory, not_in_inventory
from .pool_checks import (
    is_disproved,
    missing_hosts,
    skewed_clocks,
    warn_of_watchers,
    without_early_alarms,
)
from .results import (
    Results,
    diagnoses_in,
    hosts_by_address,
    hosts_with,
    own_findings,
    without_paths_of,
)
from .rollout import stale_retirements, with_rollout


class HostReport(NamedTuple):
    kinds: list[str]
    status: Status
    findings: list[Finding]  # the causes that are here
    affected_by: list[Finding]  # those on other hosts, under which its other findings are folded
    curable: list[Finding]  # of both: a schedd needs its cure though a dead worker is the cause
    unchecked: list[Unchecked]
    headroom: Headroom | None
    deployed: Deployed | None
    paths: dict[str, Path]
    callers: list[ReportedCaller]
    credentials: Sequence[CredentialEnd] = ()


class Report(NamedTuple):
    generated: float
    status: Status
    counts: dict[str, int]
    left_out: int
    not_in_inventory: NotInInventory | None  # None if the collector could not be asked
    servers: list[str]
    hosts: dict[str, HostReport]
    summary_ages: Sequence[int] = ()  # of the hosts that are reported from their summaries
    past: Past | None = None
    has_the_others: bool = False  # those that are not in the inventory are among its hosts
    remarks: Sequence[str] = ()  # on entries of pool_health_accept

    def fails(self, fail_on: str) -> bool:
        others, hosts = self.not_in_inventory, self.hosts.values()
        lasting = (each.severity for host in hosts for each in host.findings if each.lasts)
        is_whole = self.has_the_others or (others is not None and not others["count"])
        is_checked = is_whole and not any(e.unchecked and e.status != HEALTHY for e in hosts)
        return fails(self.status, fail_on) and fails(
            status_of(lasting, complete=is_checked), fail_on
        )


def build_report(
    members: Members,
    given: Results,
    now: float,
    inventory: Mapping[str, str] | None = None,
    accepted: Accepted | None = None,
) -> Report:
    """`inventory` has the host at each address, for those that were not asked too."""
    asked = {host: given[host] for host in all_hosts(members) if host in given}
    away = hosts_with(AWAY, asked)
    results = without_paths_of(away, asked)
    host_at = {**(inventory or {}), **hosts_by_address(results)}
    findings, doubts = _investigate(members, results, host_at, away)
    felt: dict[str, list[Finding]] = defaultdict(list)
    found: dict[str, list[Finding]] = defaultdict(list)
    accepted = accepted or Accepted()
    # A closed worker is told by itself, with what it refuses and since when.
    closed = [each for each in findings if each.id == "worker_closed"]
    to_explain = [each for each in findings if each.id != "worker_closed"]
    causes = [*_explained(to_explain, members, results, host_at), *closed]
    for cause in (quieted(e, accepted.reason_for(e.id, [e.host], now, now)) for e in causes):
        for host in {cause.host, *(each.host for each in cause.echoes)}:
            felt[host].append(cause)
        for each in (cause, *cause.echoes):
            found[each.host].append(each)
    of_kind = {kind: set(members[kind]) for kind in KINDS}
    of_managers_alone = monitors(members, results)
    hosts = {}
    for host, result in results.items():
        own, diagnosis = found[host], result["diagnosis"]
        causes = [each for each in felt[host] if each.host == host]
        unchecked = [Unchecked(*each) for each in diagnosis["unchecked"]] if diagnosis else []
        unchecked += [Unchecked("Paths to other hosts", why) for why in result["unprobed"]]
        unchecked += filter(None, [doubts.get(host)])
        is_complete = not unchecked or bool(accepted.reason_for("", [host], now, now))
        hosts[host] = HostReport(
            kinds=[kind for kind in KINDS if host in of_kind[kind]],
            status=status_of((each.severity for each in own), complete=is_complete),
            findings=sorted(causes, key=lambda each: -RANK[each.severity]),
            affected_by=[each for each in felt[host] if each.host != host],
            curable=[each for each in own if each.cure and each.severity != INFO],
            unchecked=unchecked,
            headroom=diagnosis["headroom"] if diagnosis else None,
            deployed=diagnosis["deployed"] if diagnosis else None,
            paths=result["paths"],
            callers=[
                each
                for each in reported_callers(result, host_at, of_managers_alone)
                if each["host"] not in away
            ],
            credentials=diagnosis.get("credentials", ()) if diagnosis else (),
        )
    statuses = Counter(each.status for each in hosts.values())
    others = not_in_inventory(members, results)
    return Report(
        generated=now,
        status=status_of(statuses, complete=others is not None and not others["count"]),
        counts={status: statuses[status] for status in (CRITICAL, WARNING, UNKNOWN, HEALTHY)},
        left_out=len(all_hosts(members)) - len(hosts),
        not_in_inventory=others,
        servers=servers_of(members),
        hosts=hosts,
        summary_ages=[
            age
            for each in diagnoses_in(results).values()
            if (age := each["summary_age"]) is not None
        ],
        remarks=list(accepted.remarks(all_hosts(members), now)),
    )


def _investigate(
    members: Members, results: Results, host_at: Mapping[str, str], away: set[str]
) -> tuple[list[Finding], dict[str, Unchecked]]:
    """Each host's findings, and what is in doubt there."""
    paths = (pair for each in results.values() for pair in each["paths"].items())
    answering = {host for host, path in paths if path["outcome"] == ANSWERED}
    gone = {address for address, host in host_at.items() if host in away}
    findings = [
        finding
        for host, each in results.items()
        for finding in with_rollout(
            host,
            each,
            own_findings(host, each, answers_a_peer=host in answering),
            gone,
            is_manager=host in members["central_manager"],
        )
    ]
    findings += stale_retirements(results)
    findings = without_early_alarms(results, findings)
    warn_of_watchers(results, findings)
    stopped = {each.host for each in findings if each.stops}
    findings += [each for each in wrong_addresses(results) if each.host not in stopped]
    critical = {each.host for each in findings if each.severity == CRITICAL}
    missing, doubts = missing_hosts(members, results, critical | away)
    findings += refused_members(results, {k: host for k, host in host_at.items() if k not in gone})
    findings = [e.as_history() if is_disproved(e, results, host_at) else e for e in findings]
    return [*skewed_clocks(results), *findings, *missing], doubts


def _explained(
    findings: list[Finding], members: Members, results: Results, host_at: Mapping[str, str]
) -> list[Finding]:
    servers = set(servers_of(members))
    callers = {s: {host for host, each in results.items() if s in each["paths"]} for s in servers}
    hosts = Hosts(
        host_at,
        servers=servers,
        managers=members["central_manager"],
        addresses={host: each["calls_from"] for host, each in diagnoses_in(results).items()},
        probed_by={host: each["paths"] for host, each in results.items()},
        witnesses=lambda server, _moment: callers[server],
    )

    def is_a_failed_login(each: Finding) -> bool:
        peers = list(hosts.peers_of(each))
        is_to_a_server = len(peers) == 1 and peers[0] in servers - {each.host}
        return (
            each.id in LOGINS and each.how == "failed" and each.severity != INFO and is_to_a_server
        )

    def at_the_end_harmed(each: Finding) -> Finding:
        """A server is sound though one worker is out of its reach."""
        if each.id not in PATHS or not each.calls or each.peers[0] not in results:
            return each
        return each if each.peers[0] in servers else replace(each, host=each.peers[0])

    paths = [*failed_paths(members, results), *filter(is_a_failed_login, findings)]
    causes = explain([each for each in findings if not is_a_failed_login(each)], paths, hosts)
    for each in causes:
        echoes = list(map(at_the_end_harmed, each.echoes))
        if each.host not in results:  # It was not asked, so the host that missed it tells of it.
            each.summary, each.host = f"On {each.host}: {each.summary}", echoes[0].host
        each.echoes = [
            e for e in echoes if (e.id, e.host) != (each.id, each.host) or e.id not in PATHS
        ]
    return causes
