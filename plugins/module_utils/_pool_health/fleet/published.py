"""Results for the hosts that nobody logs in to, from the summaries that their watchers publish."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from ..._members import KINDS, Members
from ..findings import CRITICAL, INFO, Finding
from ..history.ads import Listed
from ..history.incidents import Incident
from ..interface import Diagnosis, Roster
from .results import HostResult, no_result

_STATE = "Its state now"
_MISSING_FIX = (
    "Check that it is up and that HTCondor runs there. If it has gone for good, run retire.yml for"
    " it, and take it out of the inventory."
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
) -> dict[str, HostResult]:
    results = {host: _result(listed.get(host), is_filling=is_filling) for host in hosts}
    diagnoses = {host: its for host, each in results.items() if (its := each["diagnosis"])}
    for each in incidents:
        if each.end is not None or each.cause.severity == INFO:
            continue
        feeling = [host for host in each.felt_by if host in diagnoses]
        # A host that has left the collector is known only by those that miss it.
        at_fault = [host for host in each.hosts if host in diagnoses]
        for host in at_fault or feeling[:1]:
            finding = replace(each.cause, calls=None, echoes=(), jobs=each.jobs)
            if not at_fault:
                finding.summary = f"On {each.hosts[0]}: {finding.summary}"
            diagnoses[host]["findings"].append(finding.packed())
        for host in feeling:
            why = f"it feels {each.cause.id} on {each.hosts[0]}."
            diagnoses[host]["unchecked"].append(("Whether it would be sound otherwise", why))
    return results


def roster_of(listed: Mapping[str, Listed]) -> Roster:
    return Roster(startd=[], schedd=[], master=list(listed), is_filling=False)


def _result(listed: Listed | None, *, is_filling: bool) -> HostResult:
    findings, unchecked = [], []
    if listed is None and is_filling:
        unchecked.append((_STATE, "the collector has only just started, and does not list it yet."))
    elif listed is None:
        summary = "The collector does not list this host."
        findings.append(Finding("not_in_pool", CRITICAL, summary, {}, _MISSING_FIX).packed())
    elif listed.doubt:
        unchecked.append((f"{_STATE} ({listed.condition})", listed.doubt))
    history = listed.history if listed else None
    diagnosis = Diagnosis(
        findings=findings,
        unchecked=unchecked,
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
        history=history,
        summary_age=listed.age if listed and not listed.doubt else 0,
    )
    return {**no_result(""), "diagnosis": diagnosis, "asked": [0, 0]}
