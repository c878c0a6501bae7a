"""Turns the hosts and networks that the user wrote into networks, on the controller."""

from __future__ import annotations

import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from ...module_utils._text import name_a_few
from .._errors import InputError
from .values import hosts
from .variables import Variables

Addresses = dict[str, list[str]]  # the networks of each host, or of each entry


def read_addresses(members: Iterable[Variables], *, has_peers: bool) -> Addresses:
    written = {variables.host: _written_addresses(variables) for variables in members}
    resolved = resolve(entry for _source, entries in written.values() for entry in entries)
    addresses, problems = {}, []
    for host, (source, entries) in written.items():
        addresses[host] = [network for entry in entries for network in resolved[entry]]
        problems += [
            f"{host}: {source}: {entry} does not resolve on the controller."
            for entry in entries
            if not resolved[entry]
        ]
        if has_peers and addresses[host] and all(map(_is_loopback, addresses[host])):
            problems.append(f"{host}: {source}: {entries[0]} is loopback, which no peer would see.")
    if problems:
        fix = "Set poolnet_addresses to the addresses that the host has in the pool."
        raise InputError(f"{name_a_few(problems, 10, ' ')} {fix}")
    return addresses


def resolve(entries: Iterable[str]) -> Addresses:
    resolved = {entry: [entry] for entry in entries}
    if names := list(filter(is_name, resolved)):
        with ThreadPoolExecutor(32) as threads:
            resolved.update(zip(names, threads.map(_look_up, names)))
    return resolved


def is_name(entry: str) -> bool:
    return "/" not in entry


def _written_addresses(variables: Variables) -> tuple[str, list[str]]:
    for name in ("poolnet_addresses", "ansible_host"):
        if entries := variables.read(name, hosts):
            return name, entries
    try:
        return "its name", hosts([variables.host])
    except ValueError as error:
        raise InputError(f"its name: {error}. Set poolnet_addresses.", variables.host) from None


def _look_up(name: str) -> list[str]:
    try:
        return hosts(sorted({str(info[4][0]) for info in socket.getaddrinfo(name, None)}))
    except (OSError, ValueError):
        return []


def _is_loopback(network: str) -> bool:
    return network.startswith("127.") or network == "::1/128"
