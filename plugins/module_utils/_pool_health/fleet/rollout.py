"""Hosts that site.yml has yet to bring to what the inventory says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..._text import name_a_few
from ..catalogue import CATALOGUE
from ..findings import INFO, WARNING, Finding
from ..host.callers import describe_call, describe_refusals
from ..interface import Callers, Severity
from ..out_of_service import SUMMARIES
from .results import HostResult, Results, diagnoses_in, hosts_with

UNFINISHED = "rollout_unfinished"
_MAX_SURVEYED = 30
_EXPLAIN_A_DIFFERENCE = {"drift", *SUMMARIES}


def left_behind(results: Results) -> dict[str, list[str]]:
    """The hosts that may lack a change, each with the parts that were changed later elsewhere.

    To ask a host costs as much as to diagnose it, so only those that are furthest behind are asked.
    """
    explained = hosts_with(_EXPLAIN_A_DIFFERENCE, results)
    written = {
        host: each["written"]
        for host, each in diagnoses_in(results).items()
        if each["written"] is not None and host not in explained
    }
    latest: dict[str, float] = {}
    for times in written.values():
        latest |= {part: max(time, latest.get(part, 0)) for part, time in times.items()}
    lags = {
        host: {part: time - own.get(part, 0) for part, time in latest.items()}
        for host, own in written.items()
    }
    hosts = sorted(lags, key=lambda host: -sum(lags[host].values()))[:_MAX_SURVEYED]
    parts = {host: [part for part, lag in lags[host].items() if lag > 0] for host in hosts}
    return {host: late for host, late in parts.items() if late}


def with_rollout(
    host: str, result: HostResult, findings: list[Finding], gone: set[str], *, is_manager: bool
) -> Iterator[Finding]:
    """The host's findings, without advice to set what the inventory already has.

    Nor is it advised to admit the addresses in `gone`, which are those of retired workers.
    """
    lacks, diagnosis = result["lacks"], result["diagnosis"]
    callers = diagnosis["callers"] if diagnosis else None
    for each in findings:
        if each.id == "callers_refused" and callers and (gone or lacks["callers"]):
            if (others := _without(callers, gone.union(lacks["callers"])))["listed"]:
                yield replace(describe_refusals(others, is_manager=is_manager), host=host)
        elif each.id == "firewall_not_enforcing" and lacks["enforcement"]:
            summary = f"{each.summary} The inventory says that they should."
            yield replace(each, summary=summary, fix=CATALOGUE[UNFINISHED].fix)
        else:
            yield each
    if lacks["changes"] or lacks["callers"]:
        yield _unfinished(host, result, callers)


def stale_retirements(results: Results) -> Iterator[Finding]:
    """A worker can be brought back without a run on the central managers."""
    diagnoses = diagnoses_in(results)
    running = {host for host, each in diagnoses.items() if "startd" in each["daemons"]}
    back = running - hosts_with(SUMMARIES, results)
    for host, diagnosis in diagnoses.items():
        if workers := sorted(back.intersection(diagnosis["retired_workers"])):
            summary = (
                f"This central manager has {name_a_few(workers, 5)} as retired, which no longer"
                " holds. An outage there would be taken for that retirement."
            )
            yield Finding(UNFINISHED, WARNING, summary, {"retired": workers}, host=host)


def _without(callers: Callers, addresses: set[str]) -> Callers:
    listed = [each for each in callers["listed"] if each["address"] not in addresses]
    count = callers["count"] - len(callers["listed"]) + len(listed)
    return {**callers, "listed": listed, "count": count}


def _unfinished(host: str, result: HostResult, callers: Callers | None) -> Finding:
    changes, addresses = result["lacks"]["changes"], result["lacks"]["callers"]
    waiting = [e for e in callers["listed"] if e["address"] in addresses] if callers else []
    sentences = ["site.yml has yet to bring this host to what the inventory says."]
    if changes:
        sentences.append(f"It {name_a_few(changes, 3, '; ')}.")
    if waiting:
        told = name_a_few(map(describe_call, waiting), 3)
        sentences.append(f"The inventory admits {told}, and our rules here do not.")
    is_harmful = callers and callers["is_enforced"] and any(e["is_recent"] for e in waiting)
    severity: Severity = WARNING if is_harmful else INFO
    facts = {"changes": changes, "callers": addresses}
    return Finding(UNFINISHED, severity, " ".join(sentences), facts, host=host)
