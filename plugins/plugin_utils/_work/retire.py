"""Takes workers out of the pool: drains and stops them, and has each server let them go."""

from __future__ import annotations

import time

from ...module_utils._condor.layout import DEFAULT_PORT
from ...module_utils._drain.interface import Leaver
from ...module_utils._text import counted, name_a_few
from .._ansible.node_action import NodeAction
from .._errors import HostError
from .._inventory.addresses import is_name
from .._inventory.retirement import networks_of_their_own, single_addresses
from .._inventory.values import hosts
from .._inventory.variables import Variables
from .._run.journal import PLAN, accounts_of
from . import firewall
from .drain import repeat, request_for, take
from .part import Step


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


def _let_go(action: NodeAction) -> None:
    plan, given = PLAN.get(), action.given
    chosen = accounts_of(plan["retiring"] if plan else [])
    dead = [host for host, its in chosen.items() if its.is_unreachable and not its.drain_deadline]
    gone = [host for host, its in chosen.items() if host in dead or its.is_stopped]
    networks, request = networks_of_their_own(gone, action.pool), request_for(action, "let_go")
    request["leavers"] = {h: _leaver(action.variables_of(h), networks[h]) for h in gone}
    deadline = time.time() + given.poolnet_drain_timeout
    left = repeat(action, request, lambda result: not result["busy"], deadline)
    if left["busy"] and given.poolnet_retire_evict:
        action.note(
            "drain",
            f"Jobs count as running on {name_a_few(left['busy'], 5)} until their lease ends."
            " HTCondor then runs them again elsewhere.",
        )
    reasons = {
        "its jobs have not ended, or a step failed there": set(chosen) - set(gone),
        "HTCondor still answers there, though Ansible may not reach it": left["answering"],
        "jobs from here count as running there until their lease ends. Run again then, or set"
        " poolnet_retire_evict": [] if given.poolnet_retire_evict else left["busy"],
    }
    staying = {host for its in reasons.values() for host in its}
    if presumed_dead := [host for host in dead if host not in staying]:
        action.note("drain", f"Taken for dead: {name_a_few(presumed_dead, 5)}.")
    if shared := [host for host in gone if not networks[host]]:
        action.note("drain", f"Other hosts have the addresses of {name_a_few(shared, 5)}.")
    firewall.change(action, [each for h in gone if h not in staying for each in networks[h]])
    if told := [f"{name_a_few(sorted(its), 5)}: {why}." for why, its in reasons.items() if its]:
        raise HostError(f"Not retired from here: {' '.join(told)}")


def _leaver(variables: Variables, networks: list[str]) -> Leaver:
    written = [*(variables.poolnet_addresses or ()), *(variables.read("ansible_host", hosts) or ())]
    return Leaver(
        names=[variables.host.lower(), *filter(is_name, written)],
        addresses=single_addresses(networks),
        port=variables.poolnet_port or DEFAULT_PORT,
    )


STEPS: dict[str, Step] = {"retire.drain": _drain, "retire.stop": _stop, "retire.let_go": _let_go}
