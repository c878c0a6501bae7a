"""Takes workers out of the pool: drains and stops them, and has each server let them go."""

from __future__ import annotations

import time
from typing import TypedDict

from ...module_utils._condor.layout import DEFAULT_PORT
from ...module_utils._drain.interface import Leaver
from ...module_utils._members import all_hosts
from ...module_utils._text import counted, name_a_few
from .._ansible.node_action import NodeAction
from .._errors import HostError
from .._inventory.addresses import is_name
from .._inventory.retirement import networks_of_their_own, single_addresses
from .._inventory.values import hosts
from .._inventory.variables import Variables
from .._run.journal import PLAN, Record, accounts_of
from . import firewall
from .drain import repeat, request_for, take
from .part import Step


class _Remote(TypedDict):
    """The workers that are retired through HTCondor."""

    leavers: dict[str, Leaver]
    running: list[str]


_REMOTE = Record[_Remote]("remote")  # by the run


def _drain(action: NodeAction) -> None:
    take(action, request_for(action, "drain"))
    action.account.drain_deadline = time.time() + action.given.poolnet_drain_timeout
    action.account.todo.append("retire.stop")


def _stop(action: NodeAction) -> None:
    account, evicts = action.account, action.given.poolnet_retire_evict
    repeat(action, request_for(action, "wait"), lambda r: not r["jobs"], account.drain_deadline)
    with action.waiting("for HTCondor to stop"):
        left = take(action, {**request_for(action, "stop"), "evict": evicts})
    account.is_stopped, jobs = not left["is_draining"], counted(left["jobs"], "job")
    if left["is_draining"]:
        action.note(
            "drain",
            f"It still has {jobs}, and takes no new ones. Run retire.yml again, with"
            " poolnet_retire_evict=true if need be, or site.yml to keep it.",
        )
    elif left["jobs"]:
        action.note("drain", f"It would wait for {jobs}.")


def _send_off(action: NodeAction) -> None:
    """The first central manager that answers does it."""
    plan, run = PLAN.get(), action.account.run
    if not plan or _REMOTE.get(run):
        return
    request, listed = request_for(action, "send_off"), all_hosts(action.pool.members)
    own = networks_of_their_own([h for h in plan["remote"] if h in listed], action.pool)
    request["leavers"] = {
        host: _leaver(action.variables_of(host), own[host])
        if host in listed
        else Leaver(names=[host], addresses=[host], port=0)
        for host in plan["remote"]
    }
    found = take(action, request)["found"]
    _REMOTE.put(_Remote(leavers=request["leavers"] | found, running=list(found)), run)
    action.account.drain_deadline = time.time() + action.given.poolnet_drain_timeout
    action.account.todo.append("retire.see_off")


def _see_off(action: NodeAction) -> None:
    remote = _REMOTE.get(action.account.run) or _Remote(leavers={}, running=[])
    request = request_for(action, "see_off")
    request["leavers"] = {host: remote["leavers"][host] for host in remote["running"]}
    left = repeat(action, request, lambda r: not r["busy"], action.account.drain_deadline)["busy"]
    if left and action.given.poolnet_retire_evict:
        with action.waiting("for HTCondor to stop"):
            seconds = action.given.shared_port_timeout
            left = take(action, {**request, "evict": True, "seconds": seconds})["busy"]
    if left:
        action.note(
            "drain", f"{name_a_few(left, 5)}: HTCondor stops there when its jobs have ended."
        )
    _REMOTE.put(_Remote(leavers=remote["leavers"], running=left), action.account.run)


def _let_go(action: NodeAction) -> None:
    plan, given = PLAN.get(), action.given
    chosen = accounts_of(plan["retiring"] if plan else [])
    dead = [host for host, its in chosen.items() if its.is_unreachable and not its.drain_deadline]
    gone = [host for host, its in chosen.items() if host in dead or its.is_stopped]
    remote = _REMOTE.get(action.account.run) or _Remote(leavers={}, running=[])
    stopped = {
        host: its for host, its in remote["leavers"].items() if host not in remote["running"]
    }
    listed = [*gone, *filter(action.pool.workers.__contains__, stopped)]
    networks, request = networks_of_their_own(listed, action.pool), request_for(action, "let_go")
    request["leavers"] = {h: _leaver(action.variables_of(h), networks[h]) for h in gone} | stopped
    request["stopped"] = [host for host in gone if host not in dead]
    request["in_inventory"] = listed
    deadline = time.time() + given.poolnet_drain_timeout
    left = repeat(action, request, lambda result: not result["busy"], deadline)
    silent, count = " and ".join(left["silent"]), "may count" if left["silent"] else "count"
    if silent:
        action.note("drain", f"{silent} did not say where its jobs run. See that it answers.")
    if left["busy"] and given.poolnet_retire_evict:
        action.note(
            "drain",
            f"Jobs {count} as running on {name_a_few(left['busy'], 5)} until their lease ends."
            " HTCondor then runs them again elsewhere.",
        )
    reasons = {
        "its jobs have not ended, or a step failed there": {*(plan["retiring"] if plan else ())}
        - {*gone, *stopped},
        "HTCondor still answers there, though Ansible may not reach it": left["answering"],
        f"jobs from here {count} as running there until their lease ends. Run again then, or set"
        " poolnet_retire_evict": [] if given.poolnet_retire_evict else left["busy"],
    }
    staying = {host for its in reasons.values() for host in its}
    if presumed_dead := [host for host in dead if host not in staying]:
        action.note("drain", f"Taken for dead: {name_a_few(presumed_dead, 5)}.")
    if shared := [host for host in listed if not networks[host]]:
        action.note("drain", f"Other hosts have the addresses of {name_a_few(shared, 5)}.")
    firewall.change(action, [each for h in listed if h not in staying for each in networks[h]])
    if told := [f"{name_a_few(sorted(its), 5)}: {why}." for why, its in reasons.items() if its]:
        raise HostError(f"Not retired from here: {' '.join(told)}")


def _leaver(variables: Variables, networks: list[str]) -> Leaver:
    written = [*(variables.poolnet_addresses or ()), *(variables.read("ansible_host", hosts) or ())]
    return Leaver(
        names=[variables.host.lower(), *filter(is_name, written)],
        addresses=single_addresses(networks),
        port=variables.poolnet_port or DEFAULT_PORT,
    )


STEPS: dict[str, Step] = {
    "retire.drain": _drain,
    "retire.stop": _stop,
    "retire.let_go": _let_go,
    "retire.send_off": _send_off,
    "retire.see_off": _see_off,
}
