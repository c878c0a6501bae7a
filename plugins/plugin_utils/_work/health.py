"""Gives the health engine each host's diagnosis and paths, and writes its report."""

from __future__ import annotations

import contextlib
import time
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

from ...module_utils._members import KINDS, all_hosts, needed_paths, servers_of
from ...module_utils._node.changes import read_text, store
from ...module_utils._pool_health.fleet.coverage import NotInInventory
from ...module_utils._pool_health.fleet.probes import Callees, probe_needed
from ...module_utils._pool_health.fleet.report import Report, build_report
from ...module_utils._pool_health.fleet.results import (
    HostResult,
    Results,
    diagnoses_in,
    no_result,
    retired_hosts,
)
from ...module_utils._pool_health.fleet.rollout import left_behind
from ...module_utils._pool_health.interface import Diagnosis, DiagnosisRequest
from ...module_utils._pool_health.render.data import render_json
from ...module_utils._pool_health.render.groups import at_fault
from ...module_utils._pool_health.render.losses import render_csv
from ...module_utils._pool_health.render.metrics import render_metrics
from ...module_utils._pool_health.render.page import render_page
from ...module_utils._pool_health.render.text import render_summary, verdict
from ...module_utils._probe.interface import Probed
from ...module_utils._text import counted, printable
from .._ansible.node_action import NodeAction
from .._errors import HostError, InputError
from .._inventory.addresses import read_addresses
from .._inventory.pool import kinds_of
from .._inventory.retirement import single_addresses
from .._run.journal import PLAN, Record, accounts_of
from .fixes import earlier_fixes, new_fixes, render_fixes
from .history import (
    Gathered,
    asked_times,
    fetch_jobs,
    fetch_summaries,
    forget_leavers,
    gather,
    is_submit_node,
    past_of,
)
from .lacks import lacks_of
from .paths import addresses_of, paths_request

_MAX_AT_FAULT = 100  # Each prints a line, and every host's task reads the list.
_RESULTS = Record[HostResult]("health")  # by the run and the host


def diagnose(action: NodeAction) -> None:
    """A failure to do so is a result, too."""
    given, hosts = action.given, _asked(action)
    if action.host not in hosts:
        return
    since, until = asked_times(given)
    # Where the play has no central manager, its last host asks: a submit node, if it has one.
    request = given.fill(
        DiagnosisRequest,
        "pool_health",
        since=since,
        until=until,
        timeout=given.pool_smoke_timeout,
        with_roster="central_manager" in kinds_of(action.task_vars, action.pool.group_names)
        or (
            action.host == hosts[-1]
            and set(hosts).isdisjoint(action.pool.members["central_manager"])
        ),
    )
    result, before = no_result(""), time.time()
    try:
        result["diagnosis"] = action.call("diagnosis", request, Diagnosis)
    except (HostError, AnsibleError) as error:
        result["error"] = str(error)
        if isinstance(error, AnsibleConnectionFailure):
            result["is_unreachable"] = True
            raise
    finally:
        result["asked"] = [before, time.time()]
        _RESULTS.put(result, action.account.run, action.host)
    if request["with_roster"] and result["diagnosis"]:
        fetch_summaries(action)


def probe(action: NodeAction) -> None:
    def call(callees: Callees) -> Probed:
        addresses, unknown = addresses_of(action, callees)
        probed = Probed(own=None, paths={}, unchecked=[])
        if addresses:
            probed = action.call("paths", paths_request(action, addresses, full_size=True), Probed)
        probed["unchecked"] += unknown
        return probed

    run, members = action.account.run, action.pool.members
    if not (result := _RESULTS.get(run, action.host)) or not result["diagnosis"]:
        return
    if action.host in retired_hosts({action.host: result}):
        return  # The servers would refuse its calls, and put it on their records.
    needed = needed_paths(action.host, members)
    others = {host: its for host in needed if (its := _RESULTS.get(run, host))}
    needed = {host: name for host, name in needed.items() if name != "startd" or host in others}
    is_submit = is_submit_node(action.host, result["diagnosis"], members)
    probes_outside = not _is_by_collector(action)
    needs_the_pool = action.host in servers_of(members) and (is_submit or probes_outside)
    gathered = _gathered(action) if needs_the_pool else None
    outside = gathered.outside if gathered and probes_outside else {}
    if gathered:
        others |= {host: gathered.results[host] for host, its in outside.items() if its.startd}
        needed |= {host: "startd" for host, its in outside.items() if its.startd}
    try:
        probed = probe_needed(result["diagnosis"], needed, diagnoses_in(others), call)
        result["paths"], result["unprobed"] = probed["paths"], probed["unchecked"]
        forget_leavers(action, outside, result["paths"])
    except (HostError, AnsibleError) as error:
        result["unprobed"] = [printable(str(error))]
    _find_lacks(action, result, result["diagnosis"])
    _RESULTS.put(result, run, action.host)
    if gathered and is_submit:
        fetch_jobs(action, gathered)


def _find_lacks(action: NodeAction, result: HostResult, diagnosis: Diagnosis) -> None:
    def survey() -> tuple[dict[str, list[str]], bool]:
        results = _results(action)
        retired = retired_hosts(results)
        return left_behind(results), not action.pool.workers.isdisjoint(retired)

    parts, has_retired = action.cache.once("left behind", survey)
    if has_retired and action.host in servers_of(action.pool.members):
        return  # It is meant to lack the retired worker, and site.yml would bring that back.
    try:
        result["lacks"] = lacks_of(action, diagnosis, parts.get(action.host, []))
    except (HostError, AnsibleError) as error:
        what = "Whether site.yml has changes left for it"
        diagnosis["unchecked"].append((what, printable(str(error))))


def report(action: NodeAction) -> dict[str, object]:
    given, gathered = action.given, _gathered(action)
    members, results = gathered.members, gathered.results
    past = past_of(action, gathered)
    built = build_report(
        members, results, time.time(), _inventory(action, results), gathered.accepted
    )
    built = built._replace(past=past, servers=servers_of(action.pool.members))
    if strangers := sorted(gathered.outside.keys() - all_hosts(action.pool.members).keys()):
        others = NotInInventory(count=len(strangers), machines=strangers[:1000])
        built = built._replace(not_in_inventory=others, has_the_others=True)
    Display().display(f"\n{render_summary(built)}")
    PLAN.put(None)
    if not action.is_check:
        folder = given.pool_health_report_folder.resolve()
        _write("pool_health_report_folder", folder / "pool-health.json", render_json(built))
        _write("pool_health_report_folder", folder / "pool-health.html", render_page(built))
        _write("pool_health_report_folder", folder / "pool-costs.csv", render_csv(past))
        files = f"{folder / 'pool-health.html'}, pool-health.json and pool-costs.csv"
        Display().display(f"In full: {files}\n")
        _write_fixes(action, built, folder / "pool-fixes.yml")
        if file := given.pool_health_metrics_file:
            _write("pool_health_metrics_file", file, render_metrics(built))
    in_play = set(action.task_vars["ansible_play_hosts_all"])
    hosts = [h for h in at_fault(built, given.pool_health_fail_on) if h in in_play][:_MAX_AT_FAULT]
    is_failure = built.fails(given.pool_health_fail_on)
    return {"failed": is_failure and not hosts, "at_fault": hosts, "msg": verdict(built)}


def _write_fixes(action: NodeAction, built: Report, path: Path) -> None:
    members = action.pool.members
    new = new_fixes(built, members, action.variables_of)
    sources = {Path(each).resolve() for each in action.task_vars["ansible_inventory_sources"]}
    if sources & {path, *path.parents}:
        # The next site.yml would apply it unread. Ansible passes over this extension.
        path = path.with_suffix(".new.txt")
        _write("pool_health_report_folder", path, render_fixes({}, new) if new else None)
    elif new or not path.exists():
        earlier = earlier_fixes(read_text(path), members)
        _write("pool_health_report_folder", path, render_fixes(earlier, new))
    if new:
        Display().display(f"Cures for {counted(len(new), 'host')}, for you to read: {path}\n")


def _inventory(action: NodeAction, results: Results) -> dict[str, str]:
    """The host at each address. It takes a pass over the pool, so only if there is a caller."""
    records = (each["callers"] for each in diagnoses_in(results).values())
    if any(each and each["listed"] for each in records):
        with contextlib.suppress(InputError):  # Then only the hosts that were asked are known.
            return {
                address: host
                for kind in KINDS
                for host, networks in action.pool.addresses(kind).items()
                for address in single_addresses(networks)
            }
    return {}


def _is_by_collector(action: NodeAction) -> bool:
    return action.given.pool_health_source == "collector"


def _asked(action: NodeAction) -> list[str]:
    """The hosts of the play that Ansible logs in to."""

    def choose() -> list[str]:
        hosts, servers = action.task_vars["ansible_play_hosts_all"], servers_of(action.pool.members)
        if _is_by_collector(action):
            return [host for host in hosts if host in servers]
        return [host for host in hosts if action.variables_of(host).takes_logins]

    return action.cache.once("asked", choose)


def _gathered(action: NodeAction) -> Gathered:
    return gather(action, _results(action))


def _results(action: NodeAction) -> dict[str, HostResult]:
    run, hosts = action.account.run, _asked(action)
    results = {
        host: _RESULTS.get(run, host) or no_result(account.failure or "Ansible could not try it.")
        for host, account in accounts_of(hosts, run).items()
    }
    known = diagnoses_in(results).values()
    has_episodes = any(each["history"] and each["history"]["episodes"] for each in known)
    if has_episodes or any(each["calls"] for its in known for each in its["findings"]):
        down = [action.variables_of(host) for host, its in results.items() if its["is_unreachable"]]
        with contextlib.suppress(InputError):  # Then their echoes are listed apart.
            for host, networks in read_addresses(down, has_peers=False).items():
                results[host]["addresses"] = [each.partition("/")[0] for each in networks]
    return results


def _write(variable: str, path: Path, text: str | None) -> None:
    try:
        store(path, text)
    except OSError as error:
        raise InputError(
            f"{variable}: cannot write in {path.parent}: {error.strerror}. Name another folder."
        ) from None
