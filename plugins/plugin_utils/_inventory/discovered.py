"""The inventory that discover.yml writes. An ad's free text stands only in comments."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from ...module_utils._discovery.interface import Machine, Network
from ...module_utils._members import KINDS
from ...module_utils._text import counted

_HEADER = """\
# The HTCondor pool, as discover.yml found it. Read it before you run site.yml: the firewall admits
# the hosts and networks here, and Ansible logs in to the hosts and becomes root.
# Edit it as you like. discover.yml rewrites it only while it matches this checksum.
# checksum: {}
"""
_CHECKSUM = re.compile(r"^# checksum: (\w*)\n", re.MULTILINE)
_MAX_COMMENTS = 2000  # of one kind
_WHAT_FOR = {
    "pool_firewall_worker_networks": "Workers that are not listed below, and the NATs of workers.",
    "pool_firewall_submit_networks": "Submit nodes of other pools.",
}


@dataclass
class Host:
    kinds: list[str]
    variables: dict[str, object]
    comment: str = ""


@dataclass
class Inventory:
    groups: Mapping[str, str]  # by the kind
    hosts: dict[str, Host] = field(default_factory=dict)
    networks: list[Network] = field(default_factory=list)
    unplaced: dict[str, Machine] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def render_inventory(inventory: Inventory) -> str:
    body = "".join(f"{line}\n" for line in _lines(inventory))
    return _HEADER.format(_digest(_HEADER.format("") + body)) + body


def is_unedited(text: str) -> bool:
    """Another editor's line ends are no edit."""
    text = text.replace("\r\n", "\n")
    found = _CHECKSUM.search(text)
    return bool(found and found[1] == _digest(_CHECKSUM.sub("# checksum: \n", text, 1)))


def read_unedited(text: str, groups: Mapping[str, str]) -> Inventory:
    everything: dict[str, Any] = yaml.safe_load(text)["all"]
    inventory = Inventory(groups)
    for kind in KINDS:
        for name, own in (everything["children"].get(groups[kind], {}).get("hosts") or {}).items():
            host = inventory.hosts.setdefault(name, Host([], {}))
            host.kinds.append(kind)
            host.variables |= own or {}
    inventory.networks = [
        Network(variable=variable, network=each, reason="from an earlier run", is_sure=True)
        for variable in _WHAT_FOR
        for each in (everything.get("vars") or {}).get(variable) or ()
    ]
    return inventory


def harmless(text: str) -> str:
    """Even if the comment sign before it is taken away, it is no template and no option."""
    return re.sub(r"[^A-Za-z0-9 .,:'/_@()*-]|^[*-]", "?", text[:200])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _lines(inventory: Inventory) -> Iterator[str]:
    yield from (f"# {harmless(each)}" for each in inventory.notes)
    renamed = [
        f"    poolnet_{k}_group: {json.dumps(g)}" for k, g in inventory.groups.items() if k != g
    ]
    variables = [*renamed, *_networks(inventory.networks)]
    yield from ("all:", *["  vars:"] * bool(variables), *variables, "  children:")
    written: set[str] = set()
    for kind in reversed(KINDS):
        group = inventory.groups[kind]
        yield from (f"    {group if group == kind else json.dumps(group)}:", "      hosts:")
        for name, host in sorted(inventory.hosts.items(), key=lambda pair: _in_order(pair[0])):
            if kind in host.kinds:
                yield from _host(name, host if name not in written else Host([], {}))
                written.add(name)
    yield from _unplaced(inventory.unplaced)


def _in_order(name: str) -> str:
    """w9 comes before w10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)


def _host(name: str, host: Host) -> Iterator[str]:
    is_plain = re.fullmatch(r"[a-z][\w-]*(\.[\w-]+)+", name, re.ASCII)
    comment = f"  # {harmless(host.comment)}" * bool(host.comment)
    yield f"        {name if is_plain else json.dumps(name)}:{comment}"
    yield from (f"          {key}: {json.dumps(value)}" for key, value in host.variables.items())


def _networks(networks: list[Network]) -> Iterator[str]:
    for variable, meaning in _WHAT_FOR.items():
        own: dict[str, Network] = {}
        for each in sorted(networks, key=lambda each: not each["is_sure"]):
            if each["variable"] == variable:
                own.setdefault(each["network"].removesuffix("/32").removesuffix("/128"), each)
        sure = [name for name, each in own.items() if each["is_sure"]]
        claimed = [name for name, each in own.items() if not each["is_sure"]]
        if own:
            yield from (f"    # {meaning}", f"    {variable}:")
        yield from (f'      - "{harmless(n)}"  # {harmless(own[n]["reason"])}' for n in sure)
        if claimed:
            yield "      # Only those hosts say these. Take the # off each that you know."
        for name in claimed[:_MAX_COMMENTS]:
            yield f'      # - "{harmless(name)}"  # {harmless(own[name]["reason"])}'


def _unplaced(machines: Mapping[str, Machine]) -> Iterator[str]:
    if machines:
        yield "# Not placed. health.yml checks these from outside. Move up any that you manage."
    alike: dict[str, list[str]] = {}
    for name, each in machines.items():
        alike.setdefault(each["doubt"], []).append(name)
    for doubt, names in alike.items():
        yield f"# {counted(len(names), 'machine')}: {doubt}."
        for name in sorted(names, key=_in_order)[:_MAX_COMMENTS]:
            its = machines[name]
            facts = ", ".join(
                [*its["kinds"], *its["addresses"], *["behind CCB"] * its["is_behind_ccb"]]
            )
            yield f"#   {harmless(name)} ({harmless(facts)})"
