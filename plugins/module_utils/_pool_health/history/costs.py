"""What an incident cost the jobs, from the runs that the submit nodes have on record."""

from __future__ import annotations

import errno
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..catalogue import JOBS, NEED, PATHS, kind_of
from ..explain.matcher import LONGEST_CALL, NOTICED_LATE
from ..findings import EVERY_DAEMON, INFO, PACKETS, Finding
from .incidents import Cost, Incident, Times
from .records import EVICTED, FAILED, FINISHED, HELD, LOST, UNKNOWN_END, Attempt, Node, Span

RERAN, DISCONNECTED, DELAYED = "reran", "disconnected", "delayed"
LOSES_THE_WORK = frozenset({RERAN, HELD, FAILED})
_WORST = (RERAN, HELD, FAILED, DISCONNECTED, DELAYED)
NETWORK = {*PATHS, "host_unreachable", "address_unusable", "name_unresolved", "dns_slow"}
NETWORK |= {"ccb_unregistered", "conntrack_full", "listen_overflow", "ports_exhausted", *JOBS}
_DOWNLOADS = "transfers_failing"
_OF_SOME_JOBS = {_DOWNLOADS, NEED, "black_hole"}  # These leave the other jobs of a worker alone.
NETWORK |= {"collector_unreachable", "collector_moved", "peer_unreachable", _DOWNLOADS, NEED}
_SLOW_TRANSFER, _CLOCKS_AGREE = 8, 3  # seconds
_LONGEST_RETRY = 120  # that TCP waits before it sends again
_TCP_TRIES, _TCP_LAG = (51, 102, 205), 1.12  # after its first, and how much later each can be
_FIRST_REPORT, _BETWEEN_REPORTS = 8, 300  # of a starter, by default
_MAX_WINDOWS, _MAX_ATTEMPTS = 1000, 20_000
_TRANSFER_FAILED = {12, 13}
_OWN_MISTAKES = {errno.ENOENT, errno.EACCES, errno.ENOTDIR, errno.EISDIR}

Window = tuple[Span, "list[str] | None"]  # and the workers' names and addresses, or None for all


class Harm(NamedTuple):
    effect: str
    since: float
    until: float
    last_try: float = 0  # If it is known, a cut did this that lasted from `since` until then.


class Reach(NamedTuple):
    """When an incident could touch one submit node's jobs on one worker, or on any."""

    incident: Incident
    worker: str | None
    start: float
    end: float
    only_delays: bool = False


def harms_of(attempt: Attempt, now: float) -> Iterator[Harm]:
    """All that a fault can have done to a run, whether or not one did."""
    end = attempt.end or now
    if attempt.outcome in {LOST, FAILED, EVICTED, UNKNOWN_END}:
        yield Harm(RERAN, attempt.cut_off or end if attempt.outcome == LOST else end, end)
    elif attempt.outcome == HELD and is_a_failed_transfer(attempt):
        yield Harm(HELD, end, end)
    elif attempt.exit_code:
        yield Harm(FAILED, end, end)
    for cut_off in {attempt.cut_off, *(cut for cut, _back in attempt.earlier_cuts)}:
        if cut_off:
            yield Harm(DISCONNECTED, cut_off, cut_off)
    transfers = [(attempt.start, attempt.executing or end), (attempt.exited or end, end)]
    if not attempt.has_transfer_times:
        transfers = [(max(attempt.start, end - 45), end)] if attempt.outcome == FINISHED else []
    yield from (Harm(DELAYED, a, b) for a, b in transfers if b - a >= _SLOW_TRANSFER)
    yield from _blocked_report(attempt)


def _blocked_report(attempt: Attempt) -> Iterator[Harm]:
    """A starter sees no exit while it waits for its shadow. It sees one as TCP gets through."""
    if attempt.executing and attempt.exited and attempt.exited > attempt.executing + _FIRST_REPORT:
        waited = (attempt.exited - attempt.executing - _FIRST_REPORT) % _BETWEEN_REPORTS
        for each in _TCP_TRIES:
            if each - 1 <= waited <= _TCP_LAG * each + _CLOCKS_AGREE:
                sent = attempt.exited - waited
                yield Harm(DELAYED, sent, attempt.exited, last_try=sent + each / 2)


def is_a_failed_transfer(attempt: Attempt) -> bool:
    """One for which the job's own files are not to blame."""
    return attempt.code in _TRANSFER_FAILED and attempt.subcode not in _OWN_MISTAKES


def has_failed(attempt: Attempt) -> bool:
    """In a way of which its worker may be the cause."""
    return attempt.outcome == FAILED or bool(attempt.exit_code) or is_a_failed_transfer(attempt)


def reaches_of(
    submit: str, incidents: Sequence[Incident], nodes: Mapping[str, Node], now: float
) -> Iterator[Reach]:
    brokered = [host for host, node in nodes.items() if node["is_behind_ccb"]]
    for incident in incidents:
        for host, times in incident.times_on.items() if _can_cost_jobs(incident.cause) else ():
            workers: Iterable[str | None] = [host]
            stops = set(incident.cause.stops)
            if host in nodes and "central_manager" in nodes[host]["kinds"]:
                workers = [host, *brokered]  # Their jobs start through its collector.
            elif stops and stops.isdisjoint({EVERY_DAEMON, PACKETS, "schedd", "startd"}):
                workers = []
            if incident.cause.id == "path_broken" and _spares(incident, submit, nodes):
                workers = []
            if incident.cause.id == _DOWNLOADS or (incident.cause.id == NEED and host not in nodes):
                workers = [None]
            elif host == submit:
                workers = incident.peers if incident.cause.id in JOBS else [None]
            for worker, (start, end) in itertools.product(workers, times):
                yield Reach(incident, worker, start, end or now)
        for start, end in _blocked_calls(incident, submit):
            yield Reach(incident, None, start, end or now, only_delays=True)


def windows_of(reaches: Iterable[Reach], host_at: Mapping[str, str]) -> list[Window]:
    """What to look up on a submit node, the latest first."""
    names: dict[str, list[str]] = defaultdict(list)
    for name, host in host_at.items():
        names[host].append(name)
    workers: dict[Span, list[str | None]] = defaultdict(list)
    for each in reaches:
        span = each.start - NOTICED_LATE, each.end + kind_of("jobs_lost").trails
        workers[span] += [each.worker, *names[each.worker]] if each.worker else [None]
    latest = sorted(workers, key=lambda span: -span[1])[:_MAX_WINDOWS]
    return [(s, None if None in workers[s] else [*filter(None, workers[s])]) for s in latest]


def harmed_in(windows: Sequence[Window], attempts: Iterable[Attempt], now: float) -> list[Attempt]:
    spans: dict[str | None, list[Span]] = defaultdict(list)
    for span, workers in windows:
        for name in [*workers] if workers else [None]:
            spans[name].append(span)

    def is_harmed(attempt: Attempt) -> bool:
        return any(
            harm.since <= end and start <= harm.until
            for harm in harms_of(attempt, now)
            for name in (None, *attempt.places)
            for start, end in spans.get(name, ())
        )

    harmed = sorted(filter(is_harmed, attempts), key=lambda each: each.outcome == FINISHED)
    return harmed[:_MAX_ATTEMPTS]


def add_costs(
    submit: str,
    reaches: Iterable[Reach],
    attempts: Iterable[Attempt],
    host_at: Mapping[str, str],
    now: float,
) -> None:
    """Each harm counts for one incident: that which was nearest to it in time."""
    on: dict[str | None, list[Reach]] = defaultdict(list)
    for each in reaches:
        on[each.worker].append(each)
    for attempt in attempts:
        workers = dict.fromkeys(host_at.get(name, name) for name in attempt.places)
        near = [reach for worker in (None, *workers) for reach in on.get(worker, ())]
        felt: dict[Incident, Cost] = {}
        for harm in sorted(harms_of(attempt, now), key=lambda each: _WORST.index(each.effect)):
            if causes := [each for each in near if _can_have_done(each, harm, attempt)]:
                reach = min(causes, key=lambda each, harm=harm: _remoteness(each, harm))  # type: ignore[misc]
                has_lost_its_work = harm.effect in LOSES_THE_WORK and attempt.start
                cost = Cost(
                    *(attempt.job, submit, reach.worker or worker_of(attempt, host_at)),
                    effect=harm.effect,
                    lost_seconds=round(harm.until - attempt.start) if has_lost_its_work else 0,
                    attempt=attempt.start,
                    owner=attempt.owner,
                    cores=attempt.cores,
                    until=attempt.end,
                )
                felt.setdefault(reach.incident, cost)
        for incident, cost in felt.items():
            incident.costs.append(cost)


def in_order_of_harm(costs: Iterable[Cost]) -> list[Cost]:
    return sorted(costs, key=lambda c: (-c.lost_seconds * c.cores, _WORST.index(c.effect), c))


def worker_of(attempt: Attempt, host_at: Mapping[str, str]) -> str:
    return next(
        (host_at[n] for n in attempt.places if n in host_at), min(attempt.places[:1] or [""])
    )


def _spares(cut: Incident, submit: str, nodes: Mapping[str, Node]) -> bool:
    """Whether the probes of its workers found the path to that submit node sound."""
    addresses = nodes[submit]["addresses"] if submit in nodes else ()
    return submit not in cut.peers and all(
        node
        and node["kinds"] == ["worker"]
        and not node["is_behind_ccb"]
        and any(each in node["probes"] for each in addresses)
        for node in map(nodes.get, cut.hosts)
    )


def _blocked_calls(incident: Incident, submit: str) -> list[Times]:
    """While a schedd waits for a host that does not answer, no job's transfer gets its turn."""
    felt = [each for each in incident.echoes if each.host == submit]
    if submit in incident.times_on or not any(each.id == "daemon_silent" for each in felt):
        return []
    failed = (each for each in felt if each.id == "peer_unreachable" and each.first)
    return [(max(incident.start, each.start - LONGEST_CALL), each.last) for each in failed]


def _can_cost_jobs(cause: Finding) -> bool:
    kind = kind_of(cause.id)
    explains = {*kind.explains, *kind.explains_both_ends}
    is_a_fault = cause.severity != INFO or kind.is_planned or bool(cause.accepted)
    return is_a_fault and bool(
        cause.stops or cause.id in {*JOBS, *_OF_SOME_JOBS} or "jobs_lost" in explains
    )


def _can_have_done(reach: Reach, harm: Harm, attempt: Attempt) -> bool:
    cause = reach.incident.cause
    if reach.only_delays and (
        harm.effect != DELAYED or harm.last_try or not attempt.has_transfer_times
    ):
        return False
    if (cause.id in _OF_SOME_JOBS and not harm.last_try) or harm.effect == FAILED:
        is_in_time = harm.since <= reach.end + NOTICED_LATE and harm.until >= reach.start
        return is_in_time and _is_among_its_jobs(reach.incident, harm, attempt)
    if attempt.start > reach.end + 1 + (0 if cause.id in PATHS else NOTICED_LATE):
        return False
    if harm.effect == DELAYED:
        return _has_delayed(reach, harm, attempt)
    if harm.effect == RERAN and attempt.outcome == EVICTED and cause.id in NETWORK:
        return False  # Its starter told of the eviction, so the connection was sound.
    # A shadow may learn only from its keepalives that the starter has gone.
    trails = kind_of("jobs_lost").trails if cause.stops or attempt.cut_off else _LONGEST_RETRY
    is_at_once = harm.effect == HELD or (attempt.outcome == EVICTED and harm.effect == RERAN)
    latest = reach.end + (NOTICED_LATE if is_at_once else trails)
    return reach.start - NOTICED_LATE <= harm.until and harm.since <= latest


def _has_delayed(reach: Reach, harm: Harm, attempt: Attempt) -> bool:
    cause = reach.incident.cause
    if harm.last_try:
        is_on_its_path = reach.worker is None or reach.worker in reach.incident.times_on
        began_before = reach.start <= harm.since + _CLOCKS_AGREE
        ended_between = harm.last_try - _CLOCKS_AGREE <= reach.end <= harm.until
        return PACKETS in cause.stops and is_on_its_path and began_before and ended_between
    if not attempt.has_transfer_times:
        ran_through = attempt.start <= reach.start + 5 and harm.since <= reach.end < harm.until + 15
        return ran_through and not {PACKETS, "schedd"}.isdisjoint(cause.stops)
    # Its transfers may always take that long, so the fault must be one that holds them up.
    holds_up = bool(cause.stops) or cause.id in {*PATHS, "dns_slow"}
    return holds_up and harm.since < reach.end and harm.until > reach.start + 1


def _is_among_its_jobs(incident: Incident, harm: Harm, attempt: Attempt) -> bool:
    """A job may fail by itself at any time, so it counts only if the watcher has named it."""
    if harm.effect == FAILED:
        return any(
            attempt.job in e.jobs
            for e in (incident.cause, *incident.echoes)
            if e.id == "black_hole"
        )
    if attempt.job in incident.named_jobs:
        return True
    servers = {each.rpartition(":")[0] for each in (*incident.hosts, *incident.peers)}
    is_of_its_input = harm.since < (attempt.executing or math.inf)
    return incident.cause.id == NEED and attempt.server in servers - {""} and is_of_its_input


def _remoteness(reach: Reach, harm: Harm) -> tuple[bool, float, float]:
    """A cause comes first, so one that seems to have begun after the harm is the last choice."""
    apart = max(0, harm.since - reach.end, reach.start - harm.until)
    return reach.start > harm.until + _CLOCKS_AGREE, apart, abs(reach.start - harm.since)
