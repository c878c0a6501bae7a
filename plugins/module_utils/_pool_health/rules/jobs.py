"""Jobs that the network has cut off, cost their run, or kept from their files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..._text import counted, name_a_few
from ..evidence import Evidence
from ..failed_calls import unanswering_peers
from ..findings import INFO, MAX_JOBS, WARNING, Calls, Echoes, Finding
from ..logs.bursts import OTHERS, Burst, by_host, describe, latest, line_count, when

_MAX_NAMED, _MAX_LISTED, _MAX_SERVERS = 3, 20, 5
_AGAIN_AND_AGAIN = 3


def jobs_lost(evidence: Evidence) -> Iterator[Finding]:
    if lines := evidence.seen("job_lost"):
        yield Finding(
            "jobs_lost",
            WARNING,
            f"This host lost {counted(line_count(lines), 'job')} on {_workers(lines)} {when(lines)}"
            f"{_which(lines)}. {latest(lines).sample.partition('FAILED: ')[2].rstrip('.')}.",
            _facts(lines),
            explains=_failed_calls(evidence, lines),
            peers=_machines(lines),
        ).logged_in(lines)
    if lines := evidence.seen("shadow_stayed_away"):
        summary = (
            f"This host ended {counted(line_count(lines), 'job')} {when(lines)}, since the submit"
            " node did not reconnect within the lease."
        )
        yield Finding("jobs_lost", WARNING, summary, describe(lines)).logged_in(lines)


def jobs_stranded(evidence: Evidence) -> Iterator[Finding]:
    if stranded := evidence.stranded:
        machines = name_a_few((each.machine for each in stranded), _MAX_NAMED)
        names = {name for each in stranded for name in (each.host, each.machine)}
        jobs = [job for each in stranded for job in each.jobs]
        yield Finding(
            "jobs_stranded",
            WARNING,
            f"The schedd counts {counted(len(jobs), 'job')} as running on"
            f" {machines}, with which it has lost touch.",
            {"workers": [each._asdict() | {"jobs": len(each.jobs)} for each in stranded[:10]]},
            explains=frozenset(("peer_unreachable", name) for name in names),
            calls=Calls("dropped", "startd", tuple(each.host for each in stranded)),
            jobs=jobs[:MAX_JOBS],
        )
    # On a live host the queue tells.
    elif evidence.daemons is None and (lines := evidence.seen("job_cut_off")):
        yield Finding(
            "jobs_stranded",
            WARNING,
            f"Where the log ends, {counted(len(lines), 'job')} on {_workers(lines)} could not"
            f" reconnect{_which(lines)}.",
            _facts(lines),
            explains=_failed_calls(evidence, lines),
            peers=_machines(lines),
        ).logged_in(lines)


def transfers_failing(evidence: Evidence) -> Iterator[Finding]:
    servers = by_host(evidence.seen("transfer_failed"))
    servers.pop(OTHERS, None)
    for server in sorted(servers, key=lambda each: -line_count(servers[each]))[:_MAX_SERVERS]:
        lines = servers[server]
        is_fault = line_count(lines) >= _AGAIN_AND_AGAIN
        yield Finding(
            "transfers_failing",
            WARNING if is_fault else INFO,
            f"Jobs on {_workers(lines, 'this host')} could not transfer files with {server}, which"
            f" did not answer: {counted(line_count(lines), 'time')} {when(lines)}.",
            {"server": server, **_facts(lines)},
            passed=not is_fault,
            peers=[server],
        ).logged_in(lines)


def _machines(lines: list[Burst]) -> list[str]:
    return [name for name, _ in Counter(each.machine for each in lines).most_common() if name]


def _jobs(lines: list[Burst]) -> list[str]:
    return list(dict.fromkeys(each.job for each in lines if each.job))


def _workers(lines: list[Burst], in_a_starters_log: str = "") -> str:
    is_starters = any(each.daemon == "starter" for each in lines)
    unnamed = in_a_starters_log if is_starters else "a worker that the log does not name"
    return name_a_few(_machines(lines), _MAX_NAMED) or unnamed


def _which(lines: list[Burst]) -> str:
    return f": {name_a_few(jobs, _MAX_NAMED)}" if (jobs := _jobs(lines)) else ""


def _facts(lines: list[Burst]) -> dict[str, object]:
    machines, jobs = _machines(lines)[:_MAX_LISTED], _jobs(lines)[:_MAX_LISTED]
    return {"workers": machines, "jobs": jobs, **describe(lines)}


def _failed_calls(evidence: Evidence, lines: list[Burst]) -> Echoes:
    """To these jobs' workers. A schedd that they block has a finding and a cure of its own."""
    blocking = {host for host, calls in unanswering_peers(evidence).items() if calls.schedd_seconds}
    addresses, machines = set(by_host(lines)) - blocking, set(_machines(lines)) - blocking
    subjects = {*addresses, *machines, " ".join(sorted(addresses)), " ".join(sorted(machines))}
    return frozenset(("peer_unreachable", each) for each in subjects)
