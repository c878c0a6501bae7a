"""Joins what the central managers know with the inventory, and writes the result."""

from __future__ import annotations

import contextlib
from pathlib import Path

from ansible.utils.display import Display

from ...module_utils._condor.layout import DEFAULT_PORT
from ...module_utils._discovery.interface import Found, Machine, Network, Request
from ...module_utils._matching import match_hosts
from ...module_utils._members import KINDS, all_hosts
from ...module_utils._node.changes import Changes, read_text
from ...module_utils._text import counted, name_a_few
from .._ansible.node_action import NodeAction
from .._errors import InputError
from .._inventory import values
from .._inventory.addresses import is_name
from .._inventory.discovered import (
    Host,
    Inventory,
    harmless,
    is_unedited,
    read_unedited,
    render_inventory,
)
from .._inventory.pool import group_names, members_of
from .._inventory.variables import Variables
from .._run.journal import PLAN, Record
from .._run.summary import as_diff

_FOUND = Record[Found]("found")  # by the run and the central manager
_NOUNS = {"central_manager": "central manager", "submit": "submit node", "worker": "worker"}
_FIRST_EPHEMERAL = 32768
_NETWORKS = ("pool_firewall_worker_networks", "pool_firewall_submit_networks")


def ask(action: NodeAction) -> None:
    request = action.given.fill(Request, "poolnet")
    _FOUND.put(action.call("discover", request, Found), action.account.run, action.host)


def write(action: NodeAction) -> dict[str, object]:
    run, hosts = action.account.run, action.task_vars["ansible_play_hosts_all"]
    answers = {host: its for host in hosts if (its := _FOUND.get(run, host))}
    if not answers:
        raise InputError("No central manager could be asked, so nothing was written.")
    path = action.given.poolnet_inventory_file.resolve()
    before = read_text(path)
    is_ours = not path.exists() or is_unedited(before)
    inventory = _known(action, before if is_ours else "")
    had = set(inventory.hosts)
    absent = _add(inventory, answers, action)
    target = path if is_ours else path.with_suffix(".new.txt")  # which Ansible does not read
    changes = Changes(check_mode=action.is_check)
    try:
        changes.write(target, render_inventory(inventory))
    except OSError as error:
        raise InputError(
            f"poolnet_inventory_file: cannot write {target}: {error.strerror}. Name another file."
        ) from None
    PLAN.put(None)
    lines = [*_summary(inventory, had, absent), *_next_steps(path, target, changes)]
    Display().display("\n".join(["", *lines, ""]))
    return {"changed": bool(changes.made), "diff": list(map(as_diff, changes.made))}


def _known(action: NodeAction, earlier: str) -> Inventory:
    """The hosts of the run's inventory, and those of the file that is to be rewritten."""
    groups = group_names(action.given, action.task_vars["groups"])
    inventory = read_unedited(earlier, groups) if earlier else Inventory(groups)
    members = members_of(groups, action.task_vars["groups"])
    for host in all_hosts(members):
        inventory.hosts[host] = Host([], _carried_over(action.variables_of(host)))
    for kind in KINDS:
        for host in members[kind]:
            inventory.hosts[host].kinds.append(kind)
    inventory.networks += [
        Network(variable=name, network=each, reason="from your inventory", is_sure=True)
        for name in _NETWORKS
        for each in getattr(action.given, name)
    ]
    return inventory


def _carried_over(variables: Variables) -> dict[str, object]:
    addresses = [
        each.removesuffix("/32") if "." in each else each.removesuffix("/128")
        for each in variables.poolnet_addresses or ()
    ]
    own = {
        "ansible_host": variables.read("ansible_host", values.text),
        "poolnet_addresses": addresses or None,
        "poolnet_port": variables.poolnet_port,
        "poolnet_log_in": None if variables.takes_logins else False,
    }
    return {name: value for name, value in own.items() if value is not None}


def _add(inventory: Inventory, answers: dict[str, Found], action: NodeAction) -> list[str]:
    """Return the known hosts that no collector lists. What is known of a host is never replaced."""
    machines = {name: each for its in answers.values() for name, each in its["machines"].items()}
    names = {its["machine"]: host for host, its in answers.items()}
    others = {name: _direct(each) for name, each in machines.items() if name not in names}
    names |= match_hosts(
        inventory.hosts.keys() - names.values(), others, _host_at(inventory, set(names.values()))
    )
    for name, machine in machines.items():
        if (host := names.get(name)) in inventory.hosts:
            inventory.hosts[host].comment = _comment(machine, inventory.hosts[host])
        elif host:  # Ansible has just reached it by this name.
            given = _carried_over(action.variables_of(host))
            inventory.hosts[host] = _new_host({**machine, "resolves": True})
            inventory.hosts[host].variables |= given
        elif machine["doubt"] or name in inventory.hosts or name in _group_names(inventory):
            inventory.unplaced[name] = {**machine, "doubt": machine["doubt"] or "its name is taken"}
        else:
            names[name], inventory.hosts[name] = name, _new_host(machine)
    absent = sorted(inventory.hosts.keys() - names.values())
    for host in absent:
        inventory.hosts[host].comment = "not in the collector now"
    own = {address for name in names if name in machines for address in machines[name]["addresses"]}
    found = [
        each for its in answers.values() for each in its["networks"] if each["network"] not in own
    ]
    inventory.networks[:0] = found
    inventory.notes = list(dict.fromkeys(note for its in answers.values() for note in its["notes"]))
    return absent


def _group_names(inventory: Inventory) -> set[str]:
    return {"all", "ungrouped", *inventory.groups.values()}


def _direct(machine: Machine) -> list[str]:
    """Behind CCB, other machines may have the same."""
    return [] if machine["is_behind_ccb"] and not machine["resolves"] else machine["addresses"]


def _host_at(inventory: Inventory, taken: set[str]) -> dict[str, str]:
    return {
        entry if is_name(entry) else entry.partition("/")[0]: name
        for name, host in inventory.hosts.items()
        if name not in taken
        for entry in _addresses(host)
    }


def _addresses(host: Host) -> list[str]:
    found: list[str] = []
    for name in ("poolnet_addresses", "ansible_host"):
        with contextlib.suppress(ValueError):  # SSH may know it by an alias.
            found += values.hosts(host.variables.get(name) or [])
    return found


def _new_host(machine: Machine) -> Host:
    variables: dict[str, object] = (
        {"ansible_host": machine["addresses"][0]} if not machine["resolves"] else {}
    )
    variables |= {"poolnet_addresses": machine["addresses"]} if machine["addresses"] else {}
    # A central manager's port follows COLLECTOR_HOST, and a high one may be the kernel's choice.
    is_fixed = 0 < machine["port"] < _FIRST_EPHEMERAL and "central_manager" not in machine["kinds"]
    if is_fixed and machine["port"] != DEFAULT_PORT:
        variables["poolnet_port"] = machine["port"]
    if machine["system"] not in {"", "LINUX", "UNDEFINED"} and machine["kinds"] == ["worker"]:
        variables["poolnet_log_in"] = False
    host = Host(machine["kinds"], variables)
    host.comment = _comment(machine, host)
    return host


def _comment(machine: Machine, host: Host) -> str:
    facts = [f"port {machine['port']}" if machine["port"] else "no shared port seen"]
    facts += [machine["system"].title()] * (machine["system"] not in {"", "LINUX", "UNDEFINED"})
    facts += ["behind CCB"] * machine["is_behind_ccb"]
    listed = {each.partition("/")[0] for each in _addresses(host)}
    if listed and (more := [each for each in machine["addresses"] if each not in listed]):
        facts.append(f"its ad also gives {' and '.join(more)}")
    if more := [_NOUNS[kind] for kind in machine["kinds"] if kind not in host.kinds]:
        facts.append(f"its ads say that it is a {' and a '.join(more)} too")
    return ", ".join(facts)


def _summary(inventory: Inventory, had: set[str], absent: list[str]) -> list[str]:
    hosts = inventory.hosts.values()
    counts = [counted(sum(k in h.kinds for h in hosts), noun) for k, noun in _NOUNS.items()]
    lines = [f"discover.yml: {counts[0]}, {counts[1]} and {counts[2]}."]
    if had:
        joined = sorted(inventory.hosts.keys() - had)
        lines.append(f"Joined: {name_a_few(joined, 20) or 'none'}.")
        lines.append(f"Left, or down: {name_a_few(absent, 20) or 'none'}.")
        lines += ["They stay in the inventory until you take them out."] * bool(absent)
    if unplaced := list(map(harmless, inventory.unplaced)):
        lines.append(
            f"Not placed, and listed in the file with the reason: {name_a_few(unplaced, 5)}."
        )
    return [*lines, *map(harmless, inventory.notes)]


def _next_steps(path: Path, target: Path, changes: Changes) -> list[str]:
    done = f"{'Would write' if changes.check_mode else 'Wrote'} {target}."
    lines = [done if changes.made else f"{target} is up to date."]
    if target != path:
        return [
            *lines,
            f"You have edited {path.name}, so it was left alone. Copy over what is new.",
        ]
    shown = path.name if path.parent == Path.cwd() else path
    return [*lines, f"Read it, and then run: ansible-playbook -i {shown} poolnet.htcondor.health"]
