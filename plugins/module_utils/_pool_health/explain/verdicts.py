"""Words the finding that stands for a suspect's failed paths."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from statistics import median_low

from ..._text import counted, name_a_few
from ..catalogue import JOBS, LOGINS, MEASURED, NEED
from ..findings import CRITICAL, INFO, INTERFACE_FIX, PACKETS, WARNING, Finding, worst
from ..interface import Severity
from .blame import Path, Suspect, Symptom
from .hosts import Hosts

# The fix of one of the hosts follows it, which is in the terms of the pool's methods.
LOCKED_OUT_FIX = "The fault is here, not on each host: compare this end of the login with theirs."
_WHAT = {
    "path_broken": "failed",
    "path_slow": "were slow",
    "path_lossy": "lost packets",
    "path_mtu": "lost large packets, and passed small ones",
    "path_stalled": "stalled",
}


def causes_for(suspect: Suspect, symptom: Symptom, hosts: Hosts) -> dict[str, Finding]:
    """One for each of its hosts, or none if their own findings say it as well."""
    paths = suspect.paths
    example = min(paths, key=lambda each: (symptom.ids.index(each.finding.id), each.start))
    if example.finding.id not in MEASURED:
        is_known = all(each in hosts.addresses or each in hosts.servers for each in suspect.hosts)
        if example.caller in suspect.hosts or not is_known:
            return {}
    cause = replace(
        example.finding,
        severity=_severity_of(suspect, example.finding.id, hosts),
        subject="" if suspect.place in suspect.hosts else suspect.place,
        calls=None,
        peers=suspect.others,
        jobs=(),
        lines=(),
        echoes=(),
        accepted=min(each.finding.accepted for each in paths),
    )
    cause.summary = f"{_where(suspect, cause.id, hosts)} On {example.caller}: {cause.summary}"
    if cause.id in LOGINS:
        cause.fix = f"{LOCKED_OUT_FIX} {cause.fix}"
    if cause.id in {"path_broken", "path_mtu", "path_stalled"}:
        cause.stops = [PACKETS]
    if hosts.now is not None:
        cause.first, end = _span_of(suspect, symptom)
        cause.last = end if end < hosts.now else None
    return {host: _on_host(cause, host, suspect, hosts) for host in suspect.hosts}


def _severity_of(suspect: Suspect, finding_id: str, hosts: Hosts) -> Severity:
    """One host cannot tell how much a path matters that it does not need just now. The pool can."""
    severity = worst(each.finding for each in suspect.paths).severity
    if len(hosts.addresses) <= 1:
        return severity
    if severity == INFO:
        return WARNING
    return CRITICAL if finding_id in {"path_broken", NEED} else severity


def _where(suspect: Suspect, finding_id: str, hosts: Hosts) -> str:
    others = name_a_few(suspect.others, 3)
    if finding_id in LOGINS:
        return f"{counted(len(suspect.others), 'host')} could not authenticate to this one."
    if finding_id in JOBS:
        return f"Jobs of {others} were cut off here, for no cause on record."
    place = "this host"
    if suspect.place not in suspect.hosts:
        noun = "host" if any(each in hosts.servers for each in suspect.hosts) else "worker"
        place = f"{counted(len(suspect.hosts), noun)} of {suspect.place}"
    if finding_id == NEED and suspect.place in hosts.servers:
        return f"The service itself failed, for {counted(len(suspect.others), 'worker')}."
    if finding_id == NEED:
        return f"{others} failed for {place}."
    if finding_id not in _WHAT:
        return f"The calls of {others} to {place} failed."
    return f"The paths between {place} and {others} {_WHAT[finding_id]}."


def _span_of(suspect: Suspect, symptom: Symptom) -> tuple[float, float]:
    """Probes agree on the times, so one that differs has met another fault too."""
    by_pair: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for each in suspect.paths:
        by_pair[each.caller, each.callee].append(each)
    starts = [min(each.start for each in paths) for paths in by_pair.values()]
    ends = [max(each.end for each in paths) for paths in by_pair.values()]
    if symptom.is_probed:
        return median_low(starts), median_low(ends)
    return min(starts), suspect.end_of(symptom)


def _on_host(cause: Finding, host: str, suspect: Suspect, hosts: Hosts) -> Finding:
    """A worker that is missed only at another address than its own advertises the wrong one."""
    own, paths = hosts.addresses.get(host, ""), suspect.hosts[host]
    called = sorted({address for each in paths for address in each.finding.peers})
    is_elsewhere = all(each != own and _version(each) == _version(own) > 0 for each in called)
    is_only_called = all(each.callee == host for each in paths) and host not in hosts.servers
    if not (is_elsewhere and is_only_called and cause.id == "path_broken"):
        return replace(cause, host=host)
    summary = (
        f"This host advertises {name_a_few(called, 3)}, where {name_a_few(suspect.others, 3)} could"
        f" not reach it. It calls its collector from {own}."
    )
    fix = f"If that interface was down or filtered, mend that. Otherwise: {INTERFACE_FIX}"
    facts = {"advertised": called, "calls_from": own}
    return replace(
        cause, id="address_unusable", summary=summary, evidence=facts, fix=fix, host=host
    )


def _version(address: str) -> int:
    """0 for a name."""
    return 6 if ":" in address else 4 if address.replace(".", "").isdecimal() else 0
