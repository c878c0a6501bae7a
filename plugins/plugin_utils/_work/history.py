"""Adds the past to the pool's report: the watchers' records and summaries, and the jobs."""

from __future__ import annotations

import contextlib
import time
from typing import Any, NamedTuple

from ansible.errors import AnsibleError

from ...module_utils._matching import match_hosts
from ...module_utils._members import Members, all_hosts, servers_of
from ...module_utils._pool_health.accepted import Accepted
from ...module_utils._pool_health.findings import iso_time
from ...module_utils._pool_health.fleet.published import (
    add_what_watchers_see,
    closed_by_policy,
    published_results,
    with_members,
)
from ...module_utils._pool_health.fleet.results import (
    HostResult,
    diagnoses_in,
    hosts_by_address,
    retired_hosts,
)
from ...module_utils._pool_health.history.listing import Listed
from ...module_utils._pool_health.history.past import (
    USUAL,
    Chronicle,
    JobsAnswer,
    JobsRequest,
    Past,
)
from ...module_utils._pool_health.history.times import Period, is_duration, parse_period
from ...module_utils._pool_health.interface import Diagnosis, SummariesRequest
from ...module_utils._pool_health.out_of_service import AWAY
from ...module_utils._probe.interface import BEHIND_CCB, Path
from ...module_utils._probe.prober import ANSWERED
from ...module_utils._text import printable
from .._ansible.node_action import NodeAction
from .._errors import HostError, InputError
from .._inventory.retirement import single_addresses
from .._inventory.variables import SPECS, Variables
from .._run.journal import Record
from .accepted import for_the_report

_SUMMARIES = Record[dict[str, list[Any]]]("summaries")  # by the run and the host that fetched them
_JOBS = Record["JobsAnswer | str"]("jobs")  # or why that submit node gave none


class Gathered(NamedTuple):
    members: Members  # with those that only the collector knows
    results: dict[str, HostResult]
    chronicle: Chronicle
    outside: dict[str, Listed]  # the hosts that are reported from their ads
    accepted: Accepted


def asked_period(given: Variables) -> Period:
    usual = None if given.pool_health_job else USUAL
    try:
        return parse_period(_since(given), given.pool_health_until or "", time.time(), usual)
    except ValueError as error:
        raise InputError(f"pool_health_{error}", given.host) from None


def asked_times(given: Variables) -> tuple[str, str]:
    """For a node. A time of day is the controller's, and a duration needs no clocks to agree."""
    (start, end), since, until = asked_period(given), _since(given), given.pool_health_until or ""
    return (
        since if not since or is_duration(since) else iso_time(start),
        until if not until or is_duration(until) else iso_time(end),
    )


def _since(given: Variables) -> str:
    is_default = given.pool_health_since == SPECS["pool_health_since"]["default"]
    return "" if is_default else given.pool_health_since


def fetch_summaries(action: NodeAction) -> dict[str, list[Any]] | None:
    request = action.given.fill(SummariesRequest, "pool_health")
    try:
        listed = action.call("summaries", request, dict)
    except (HostError, AnsibleError):  # The hosts that it was for count as not checked.
        return None
    _SUMMARIES.put(listed, action.account.run, action.host)
    return listed


def forget_leavers(action: NodeAction, outside: dict[str, Listed], paths: dict[str, Path]) -> None:
    """A worker may leave in good order between the query and the probe."""
    sound = {ANSWERED, BEHIND_CCB}
    silent = [host for host in outside if host in paths and paths[host]["outcome"] not in sound]
    if silent and (listed := fetch_summaries(action)) is not None:
        for host in silent:
            now = listed.get(outside[host].machine)
            if not now or Listed(*now).startd != outside[host].startd:
                del paths[host]


def gather(action: NodeAction, results: dict[str, HostResult]) -> Gathered:
    members, known, run = action.pool.members, diagnoses_in(results), action.account.run
    period = asked_period(action.given)
    histories = {host: known[host]["history"] if host in known else None for host in results}
    host_at = hosts_by_address(results)
    host_at |= {each["machine"]: host for host, each in known.items() if each["machine"]}
    asked = [host for host in known if known[host]["roster"]]
    by_machine = {
        m: Listed(*its) for h in asked for m, its in (_SUMMARIES.get(run, h) or {}).items()
    }
    inventory = all_hosts(members)
    is_whole = action.given.pool_health_source == "collector"
    in_run = inventory if is_whole else action.task_vars["ansible_play_hosts_all"]
    others = [host for host in in_run if host not in results]
    retired = retired_hosts(results)
    silent = [host for host, each in results.items() if each["is_unreachable"]]
    accepted = Accepted(for_the_report(action))
    for each in known.values():
        if slots := by_machine.get(each["machine"]):
            each["findings"] += closed_by_policy(slots)
    if not by_machine or not (others or silent or by_machine.keys() - host_at.keys()):
        chronicle = Chronicle(period, histories, host_at, accepted)
        add_what_watchers_see(known, known, chronicle)
        return Gathered(members, results, chronicle, {}, accepted)
    host_at = _workers_by_address(action) | host_at
    names = match_hosts(inventory, {m: its.addresses for m, its in by_machine.items()}, host_at)
    # A run on a part of the pool leaves the others out. One may also be a server by another name.
    is_named = {*names.values(), *(host for host in known if known[host]["machine"])}
    if is_whole or (len(in_run) == len(inventory) and set(servers_of(members)) <= is_named):
        new = {m: m + " (another)" * (m in inventory) for m in by_machine if m not in names}
        names |= new
        others += new.values()
    listed = {host: by_machine[machine] for machine, host in names.items()}
    # One that the collector lists is back, unless its ad says that it sleeps.
    others += [
        h for h in silent if (listed[h].out_of_service in AWAY if h in listed else h in retired)
    ]
    outside = {host: listed[host] for host in others if host in listed}
    histories |= {host: listed[host].history if host in listed else None for host in others}
    at_addresses = {address: host for host, its in outside.items() for address in its.addresses}
    chronicle = Chronicle(period, histories, at_addresses | host_at | names, accepted)
    is_filling = any(each["roster"] and each["roster"]["is_filling"] for each in known.values())
    published = published_results(
        others, listed, chronicle.lasting, is_filling=is_filling, retired=retired
    )
    results = results | published
    add_what_watchers_see(diagnoses_in(results), known, chronicle)
    return Gathered(with_members(members, outside), results, chronicle, outside, accepted)


def _workers_by_address(action: NodeAction) -> dict[str, str]:
    with contextlib.suppress(InputError):  # Then they are told by their names alone.
        addresses = action.pool.addresses("worker").items()
        return {each: host for host, its in addresses for each in single_addresses(its)}
    return {}


def is_submit_node(host: str, diagnosis: Diagnosis, members: Members) -> bool:
    return "schedd" in diagnosis["ages"] or host in members["submit"]


def fetch_jobs(action: NodeAction, gathered: Gathered) -> None:
    chronicle = gathered.chronicle
    windows = chronicle.windows_for(action.host)
    request = action.given.fill(
        JobsRequest, "pool_health", windows=windows, period=chronicle.period
    )
    try:
        _JOBS.put(action.call("jobs", request, JobsAnswer), action.account.run, action.host)
    except (HostError, AnsibleError) as error:
        _JOBS.put(printable(str(error)), action.account.run, action.host)


def past_of(action: NodeAction, gathered: Gathered) -> Past:
    """A submit node that could not be asked for its jobs is told so in its result."""
    answers = {}
    for host, diagnosis in diagnoses_in(gathered.results).items():
        is_submit = is_submit_node(host, diagnosis, gathered.members)
        answer = _JOBS.get(action.account.run, host) if is_submit else None
        if isinstance(answer, str):
            diagnosis["unchecked"].append(("What the incidents cost its jobs", answer))
        elif answer:
            answers[host] = answer
    return gathered.chronicle.told(answers, action.given.pool_health_job)
