"""What no host can tell by itself: whether it is in the inventory's pool, and keeps its time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from statistics import median_low
from typing import Literal

from ..._members import Members
from ..._probe.prober import ANSWERED
from ..._text import counted
from ..findings import CRITICAL, WARNING, Finding, Unchecked
from ..interface import OBSERVING, Diagnosis
from ..pool.registration import START_UP
from .results import Results, diagnoses_in

_TOKEN_LIFETIME = 60  # of those that a daemon makes for itself from the pool's key
_LISTED_AS: dict[str, Literal["startd", "schedd"]] = {"worker": "startd", "submit": "schedd"}


def skewed_clocks(results: Results) -> Iterator[Finding]:
    """A slow run only widens what is known of an offset, so it raises no alarm."""
    bounds = {}
    for host, diagnosis in diagnoses_in(results).items():
        (start, end), (before, after) = diagnosis["clock"], results[host]["asked"]
        bounds[host] = end - after, start - before
    lows, highs = [low for low, _ in bounds.values()], [high for _, high in bounds.values()]
    if not bounds or max(lows) - min(highs) < _TOKEN_LIFETIME:
        return
    usual = median_low([*lows, 0] if len(lows) % 2 == 0 else lows)  # The controller breaks a tie.
    for host, (low, high) in bounds.items():
        if (apart := max(low - usual, usual - high)) >= _TOKEN_LIFETIME / 2:
            way = "ahead of" if low > usual else "behind"
            summary = (
                f"This host's clock is about {apart:,.0f} s {way} the pool's. A token that a daemon"
                f" makes for itself lasts {_TOKEN_LIFETIME} s."
            )
            yield Finding("clock_skewed", WARNING, summary, {"seconds": round(apart)}, host=host)


def missing_hosts(
    members: Members, results: Results, explained: Collection[str]
) -> tuple[list[Finding], dict[str, Unchecked]]:
    """Those that no central manager lists, and for each host in doubt what is unchecked."""
    known = diagnoses_in(results)
    managers = (known[host] for host in members["central_manager"] if host in known)
    rosters = [(roster, each) for each in managers if (roster := each["roster"])]
    if not rosters:
        why = Unchecked("Whether every host is in the collector", "this host could not query it.")
        asked = (host for host in members["central_manager"] if host in known)
        silent = {host for host in asked if known[host]["summary_age"] is None}
        return [], dict.fromkeys(silent.difference(explained), why)
    findings, doubts = [], {}
    taken = min(each["clock"][0] for _roster, each in rosters)
    is_filling = any(roster["is_filling"] for roster, _each in rosters)
    for kind, daemon in _LISTED_AS.items():
        listed = {machine for roster, _each in rosters for machine in roster[daemon]}
        for host in members[kind]:
            diagnosis = known.get(host)
            if not diagnosis or not diagnosis["machine"] or host in explained:
                continue
            if diagnosis["summary_age"] is not None:  # It is from the collector.
                continue
            age = diagnosis["ages"].get(daemon)
            # An ad outlives its daemon.
            if diagnosis["machine"] in listed and (age is not None or not diagnosis["ages"]):
                continue
            if age is not None and (
                is_filling
                or not diagnosis["is_welcome"]
                or age < START_UP + diagnosis["clock"][1] - taken
            ):
                doubts[host] = Unchecked(
                    "Whether the pool's collector lists this host", "it does not yet."
                )
            else:
                findings.append(_not_listed(host, kind, daemon, diagnosis))
    return findings, doubts


def _not_listed(host: str, kind: str, daemon: str, diagnosis: Diagnosis) -> Finding:
    found = runs_no_daemon(kind, daemon)
    if daemon in diagnosis["ages"]:
        found.summary = f"This host's own collector lists its {daemon}, but the pool's does not."
        found.fix = (
            "COLLECTOR_HOST here names another pool, or a child collector that does not forward:"
            " see that child's CONDOR_VIEW_HOST and CONDOR_VIEW_CLASSAD_TYPES."
        )
    return replace(found, evidence={"machine": diagnosis["machine"]}, host=host)


def runs_no_daemon(kind: str, daemon: str) -> Finding:
    summary = f"The inventory has this host as a {kind} node, but it runs no {daemon}."
    fix = (
        f"Add {daemon.upper()} to DAEMON_LIST here and run condor_reconfig, or take the host out of"
        " that group."
    )
    return Finding("not_in_pool", CRITICAL, summary, {}, fix)


def warn_of_watchers(results: Results, findings: Iterable[Finding]) -> None:
    """A host that only records is a gap, once others enforce."""
    deployed = (each["deployed"] for each in diagnoses_in(results).values())
    firewalls = [each["firewall"] for each in deployed if each]
    if enforcing := sum(each not in {"none", "unknown", OBSERVING} for each in firewalls):
        for each in findings:
            if each.id == "firewall_not_enforcing":
                each.summary += f" They do on {counted(enforcing, 'other host')}."
                each.severity = WARNING


def without_early_alarms(results: Results, findings: list[Finding]) -> list[Finding]:
    """A new collector does not list a negotiator yet that runs on a host of its own."""
    known = diagnoses_in(results).values()
    is_filling = any(each["roster"] and each["roster"]["is_filling"] for each in known)
    if is_filling and any(
        "negotiator" in each["ages"] and "collector" not in each["ages"] for each in known
    ):
        return [each for each in findings if each.id != "negotiator_missing"]
    return findings


def is_disproved(finding: Finding, results: Results, host_at: Mapping[str, str]) -> bool:
    """A log still has the failed calls between hosts that have just been seen to get on."""
    peers = [host_at.get(each, "") for each in finding.calls.peers] if finding.calls else []
    if finding.id == "peer_unreachable" and not finding.echoes:
        paths = results[finding.host]["paths"]
        return {paths.get(each, {}).get("outcome") for each in peers} == {ANSWERED}
    if not finding.calls or finding.calls[:2] != ("incoming", "collector"):
        return False
    # Where the log names no caller, it may have been any host.
    callers = (results[each]["diagnosis"] if each in results else None for each in peers or results)
    return all(each and each["is_welcome"] for each in callers)
