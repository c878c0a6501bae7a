"""Folds the report's hosts into groups of like ones, so that 5,000 read as easily as five."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..._probe.interface import BEHIND_CCB
from ..._probe.prober import ANSWERED
from ..._text import counted, name_a_few
from ..findings import RANK, UNKNOWN, Echo, Finding, Unchecked, by_id, fails
from ..fleet.callers import ReportedCaller
from ..fleet.report import Report
from ..interface import Deployed, Headroom

UNTESTED = "untested"
# A path that fails for a daemon's sake is a symptom: its cause, on the called host, comes first.
_SYMPTOM = "path_broken"
_NOUNS = {"central_manager": "central manager", "submit": "submit node", "worker": "worker"}


class Group(NamedTuple):
    who: str
    findings: dict[str, Finding]  # by host

    @property
    def example(self) -> Finding:
        return next(iter(self.findings.values()))

    @property
    def echoes(self) -> list[Echo]:
        """Those of all its hosts, each kind once."""
        return by_id(echo for each in self.findings.values() for echo in each.echoes)

    @property
    def reach(self) -> int:
        return len({*self.findings, *(host for echo in self.echoes for host in echo.hosts)})


class Deployment(NamedTuple):
    who: str
    hosts: list[str]
    deployed: Deployed


class CallerRow(NamedTuple):
    who: str
    hosts: list[str]  # that it called
    caller: ReportedCaller
    calls: int


class Row(NamedTuple):
    """Hosts whose paths fare alike: for each server, the way there and the way back."""

    who: str
    hosts: list[str]
    cells: tuple[tuple[str, str] | None, ...]


def who(report: Report, hosts: Iterable[str]) -> str:
    """A name, or a count such as `212 workers`."""
    names = list(hosts)
    if len(names) == 1:
        return names[0]
    kinds = Counter(report.hosts[host].kinds[-1] for host in names)
    return ", ".join(counted(count, _NOUNS[kind]) for kind, count in kinds.most_common())


def finding_groups(report: Report) -> list[Group]:
    alike: dict[tuple[str, str, str], dict[str, Finding]] = {}
    for host, entry in report.hosts.items():
        for each in entry.findings:
            alike.setdefault((each.severity, each.id, each.fix), {}).setdefault(host, each)
    groups = [Group(who(report, findings), findings) for findings in alike.values()]
    return sorted(
        groups, key=lambda g: (-RANK[g.example.severity], g.example.id == _SYMPTOM, -g.reach)
    )


def at_fault(report: Report, fail_on: str) -> list[str]:
    """The hosts with a cause that fails the run, the worst first. An echo does not count."""
    groups = (each for each in finding_groups(report) if fails(each.example.severity, fail_on))
    hosts = [host for each in groups for host, finding in each.findings.items() if finding.lasts]
    if fails(UNKNOWN, fail_on):
        hosts += [host for host, entry in report.hosts.items() if entry.status == UNKNOWN]
    return list(dict.fromkeys(hosts))


def caller_rows(report: Report) -> list[CallerRow]:
    """The pool's own hosts first, and then the busiest."""
    alike: dict[tuple[str, int, str, bool], dict[str, ReportedCaller]] = {}
    for host, entry in report.hosts.items():
        for each in entry.callers:
            key = each["address"], each["port"], each["protocol"], each["is_refused"]
            alike.setdefault(key, {})[host] = each
    rows = []
    for on_hosts in alike.values():
        calls = sum(each["calls"] for each in on_hosts.values())
        rows.append(
            CallerRow(who(report, on_hosts), list(on_hosts), next(iter(on_hosts.values())), calls)
        )
    return sorted(rows, key=lambda row: (not row.caller["host"], -row.calls))


def deployments(report: Report) -> list[Deployment]:
    alike: dict[str, tuple[Deployed, list[str]]] = {}
    for host, entry in report.hosts.items():
        if deployed := entry.deployed:
            alike.setdefault(repr(sorted(deployed.items())), (deployed, []))[1].append(host)
    rows = [Deployment(who(report, hosts), hosts, deployed) for deployed, hosts in alike.values()]
    return sorted(rows, key=lambda row: -len(row.hosts))


def unchecked_groups(report: Report) -> list[tuple[str, str]]:
    """Who, and what was not checked there, with one host's reason."""
    alike: dict[str, dict[str, Unchecked]] = {}
    for host, entry in report.hosts.items():
        for each in entry.unchecked:
            alike.setdefault(each.what, {}).setdefault(host, each)
    groups = [
        (who(report, on_hosts), str(next(iter(on_hosts.values())))) for on_hosts in alike.values()
    ]
    if (others := report.not_in_inventory) is None:
        why = "Whether the inventory has every machine: no host could ask the collector."
        return [*groups, ("the pool", why)]
    if others["count"] and not report.has_the_others:
        why = (
            f"The collector lists {name_a_few(others['machines'], 5)}. Add them to the inventory."
            " If its groups have other names, set poolnet_worker_group, poolnet_submit_group or"
            " poolnet_central_manager_group."
        )
        return [(counted(others["count"], "machine"), why), *groups]
    return groups


def matrix_rows(report: Report) -> list[Row]:
    hosts, servers = report.hosts, report.servers

    def outcome(caller: str, callee: str) -> str:
        path = hosts[caller].paths.get(callee) if caller in hosts else None
        return path["outcome"] if path else UNTESTED

    alike: dict[tuple[tuple[str, str] | None, ...], list[str]] = {}
    for host in hosts:
        cells = tuple(
            None if host == server else (outcome(host, server), outcome(server, host))
            for server in servers
        )
        alike.setdefault(cells, []).append(host)

    def faults(row: Row) -> int:
        return sum(way not in {ANSWERED, BEHIND_CCB} for cell in row.cells for way in cell or ())

    rows = [Row(who(report, names), names, cells) for cells, names in alike.items()]
    return sorted(rows, key=lambda row: (not faults(row), -len(row.hosts)))


def headrooms(report: Report) -> list[tuple[str, Headroom]]:
    """Each submit node's, the tightest first."""
    found = [(host, each.headroom) for host, each in report.hosts.items() if each.headroom]
    return sorted(found, key=lambda pair: pair[1]["more_jobs"])
