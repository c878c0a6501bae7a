"""The pool as the inventory describes it.

Only the inventory counts, never a gathered fact, so that neither --limit nor an unreachable host
can shorten a list of peers.
"""

from __future__ import annotations

import difflib
import ipaddress
import socket
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._values import hosts
from ._variables import InputError, Variables

KINDS = ("worker", "submit", "central_manager")  # in the order of a rollout
_NAMED_AT_MOST = 10
Members = dict[str, list[str]]  # the hosts of each kind
Addresses = dict[str, list[str]]  # the networks of each host


def read_members(variables: Variables, groups: Mapping[str, list[str]]) -> Members:
    members = {}
    names = {kind: variables[f"poolnet_{kind}_group"] for kind in KINDS}
    others = [group for group in groups if group not in names.values()]
    for kind, name in names.items():
        # Ansible may have turned the hyphens of a group's name into underscores.
        found = next((each for each in (name, name.replace("-", "_")) if each in groups), None)
        near = difflib.get_close_matches(name, others, 1, 0.8)
        if found is None and (near or name != kind):
            hint = f" Did you mean {near[0]}?" if near else ""
            raise InputError(
                f"{variables.host}: poolnet_{kind}_group: the inventory has no group {name}.{hint}"
                f" Set that variable, or add an empty group {name}."
            )
        members[kind] = [str(host) for host in groups[found]] if found else []
    if not any(members.values()):
        raise InputError(f"The inventory has no host in the groups {', '.join(names.values())}.")
    return members


def all_hosts(members: Members) -> list[str]:
    return list(dict.fromkeys(host for kind in KINDS for host in members[kind]))


def kinds_of(host: str, members: Members) -> list[str]:
    return [kind for kind in KINDS if host in members[kind]]


def read_addresses(members: Members, hostvars: Mapping[str, Mapping[str, Any]]) -> Addresses:
    written = {host: _written_addresses(host, hostvars[host]) for host in all_hosts(members)}
    resolved = resolve(entry for _source, entries in written.values() for entry in entries)
    addresses, problems = {}, []
    for host, (source, entries) in written.items():
        addresses[host] = [network for entry in entries for network in resolved[entry]]
        problems += [
            f"{host}: {source}: {entry} does not resolve on the controller."
            for entry in entries
            if not resolved[entry]
        ]
        if len(written) > 1 and addresses[host] and all(map(_is_loopback, addresses[host])):
            problems.append(f"{host}: {source}: {entries[0]} is loopback, which no peer would see.")
    if problems:
        more = f" ({len(problems)} in all)" if problems[_NAMED_AT_MOST:] else ""
        fix = "Set poolnet_addresses to the addresses that the host has in the pool."
        raise InputError(f"{' '.join(problems[:_NAMED_AT_MOST])}{more} {fix}")
    return addresses


def networks_in(variables: Variables, name: str) -> list[str]:
    resolved = resolve(variables[name])
    for entry, networks in resolved.items():
        if not networks:
            raise InputError(
                f"{variables.host}: {name}: {entry} does not resolve on the controller."
                " Correct it, or give its address."
            )
    return [network for networks in resolved.values() for network in networks]


def resolve(entries: Iterable[str]) -> dict[str, list[str]]:
    resolved = {entry: [entry] for entry in entries}
    if names := [entry for entry in resolved if "/" not in entry]:
        with ThreadPoolExecutor(32) as threads:
            resolved.update(zip(names, threads.map(_look_up, names)))
    return resolved


def _written_addresses(host: str, source: Mapping[str, Any]) -> tuple[str, list[str]]:
    variables = Variables(host, source)
    for name in ("poolnet_addresses", "ansible_host"):
        if entries := variables.read(name, hosts):
            return name, entries
    return "its name", Variables(host, {"its name": host}).read("its name", hosts)


def _look_up(name: str) -> list[str]:
    try:
        return hosts(sorted({str(info[4][0]) for info in socket.getaddrinfo(name, None)}))
    except (OSError, UnicodeError):
        return []


def _is_loopback(network: str) -> bool:
    return ipaddress.ip_network(network).is_loopback
