"""Results for the hosts that nobody logs in to, from the summaries that their watchers publish."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._condor.drain import RETIRED
from ..._members import KINDS, Members
from ..catalogue import NEED, kind_of
from ..findings import CRITICAL, INFO, Finding, iso_time
from ..history.incidents import Incident
from ..history.listing import Listed
from ..history.past import Chronicle
from ..interface import Diagnosis
from ..out_of_service import AWAY, out_of_service
from .results import HostResult, no_result

_STATE = "Its state now"
_MISSING_FIX = (
    "Check that it is up and that HTCondor runs there. If it has gone for good, run retire.yml for"
    " it, and take it out of the inventory."
)
_NO_SLOT_FIX = (
    "Run condor_reconfig there, which sends its ads at once. If they stay away, poolnet-health"
    " there says why."
)


def with_members(members: Members, listed: Mapping[str, Listed]) -> Members:
    """`listed` is by the report's names. One whose kind cannot be told counts as a worker."""
    known = {host for hosts in members.values() for host in hosts}
    new = {host: each.kinds or ["worker"] for host, each in listed.items() if host not in known}
    return {k: [*members.get(k, ()), *(h for h in new if k in new[h])] for k in KINDS}


def published_results(
    hosts: Collection[str],
    listed: Mapping[str, Listed],
    incidents: Sequence[Incident],
    *,
    is_filling: bool = False,
    retired: Collection[str] = (),
) -> dict[str, HostResult]:
    diagnoses = {host: diagnosis_from(listed.get(host)) for host in hosts}
    add_incidents(diagnoses, incidents)
    for host, diagnosis in diagnoses.items():
        if host in listed:
            _judge_listed(diagnosis, listed[host], is_filling=is_filling)
        elif host in retired:
            diagnosis["findings"].append(out_of_service(RETIRED).packed())
        else:
            summary = "The collector does not list this host."
            _add_absence(diagnosis, summary, _MISSING_FIX, is_filling=is_filling)
    return {host: result_of(diagnosis) for host, diagnosis in diagnoses.items()}


def add_incidents(diagnoses: Mapping[str, Diagnosis], incidents: Sequence[Incident]) -> None:
    for each in incidents:
        if each.end is None and kind_of(each.cause.id).is_planned:  # It is down all the same.
            for echo in each.echoes:
                if echo.host in each.hosts and echo.host in diagnoses and echo.severity != INFO:
                    diagnoses[echo.host]["findings"].append(replace(echo, calls=None).packed())
        if each.end is not None or (each.cause.severity == INFO and not each.cause.accepted):
            continue
        feeling = [host for host in each.felt_by if host in diagnoses]
        # A host that has left the collector is known only by those that miss it.
        at_fault = [host for host in each.hosts if host in diagnoses]
        for host in at_fault or feeling[:1]:
            diagnoses[host]["findings"].append(as_finding(each, host).packed())
        for host in feeling:
            why = f"it feels {each.cause.id} on {each.hosts[0]}."
            diagnoses[host]["unchecked"].append(("Whether it would be sound otherwise", why))


def add_what_watchers_see(
    diagnoses: Mapping[str, Diagnosis], asked: Collection[str], chronicle: Chronicle
) -> None:
    """What lasts, and no check of a host can find. `asked` are the hosts that had such a check."""
    incidents = [each for each in chronicle.lasting if kind_of(each.cause.id).is_only_watched]
    add_incidents({host: diagnoses[host] for host in asked}, incidents)
    for host in chronicle.closed.keys() & diagnoses.keys():
        for each in chronicle.closed[host]:
            summary = f"{each.summary} It closed at {iso_time(each.start)}."
            diagnoses[host]["findings"].append(replace(each, summary=summary).packed())


def closed_by_policy(listed: Listed) -> list[dict[str, Any]]:
    summary = "START is false in every slot here, so this worker takes no job."
    found = Finding("closed_by_policy", INFO, summary, {})
    return [found.packed()] if listed.is_closed and not listed.out_of_service else []


def as_finding(incident: Incident, told_on: str) -> Finding:
    finding = replace(incident.cause, calls=None, echoes=(), jobs=incident.jobs)
    if finding.id in {NEED, "starters_failing"}:
        finding.cure = {"pool_watch_gate": True}
    if told_on not in incident.hosts:
        finding.summary = f"On {incident.hosts[0]}: {finding.summary}"
    return finding


def _judge_listed(diagnosis: Diagnosis, listed: Listed, *, is_filling: bool) -> None:
    if listed.out_of_service:
        diagnosis["findings"].append(out_of_service(listed.out_of_service).packed())
    if listed.out_of_service in AWAY:
        return
    diagnosis["findings"] += closed_by_policy(listed)
    if listed.doubt:
        diagnosis["unchecked"].append((f"{_STATE} ({listed.condition})", listed.doubt))
    is_explained = any(each["severity"] == CRITICAL for each in diagnosis["findings"])
    if "worker" in listed.kinds and not listed.has_slot and not is_explained:
        summary = "The collector lists no slot of this worker, so no job is matched to it."
        _add_absence(diagnosis, summary, _NO_SLOT_FIX, is_filling=is_filling)


def _add_absence(diagnosis: Diagnosis, summary: str, fix: str, *, is_filling: bool) -> None:
    if is_filling:
        why = "the collector has only just started, and does not list it yet."
        diagnosis["unchecked"].append((_STATE, why))
    else:
        diagnosis["findings"].append(Finding("not_in_pool", CRITICAL, summary, {}, fix).packed())


def diagnosis_from(listed: Listed | None) -> Diagnosis:
    return Diagnosis(
        findings=[],
        unchecked=[],
        daemons={"startd": listed.startd} if listed and listed.startd else {},
        headroom=None,
        deployed=None,
        machine=listed.machine if listed else "",
        ages={},
        hosts=list(listed.addresses) if listed else [],
        calls_from="",
        chosen_by={},
        is_welcome=False,
        roster=None,
        callers=None,
        clock=[0, 0],
        history=listed.history if listed else None,
        summary_age=listed.age if listed and not listed.doubt else 0,
        written=None,
        retired_workers=[],
    )


def result_of(diagnosis: Diagnosis) -> HostResult:
    return {**no_result(""), "diagnosis": diagnosis, "asked": [0, 0]}
