"""The workers that retire.yml was told to take out, and how the servers know them."""

from __future__ import annotations

import ipaddress
from collections import Counter
from collections.abc import Collection

from ...module_utils._members import KINDS, servers_of
from ...module_utils._text import name_a_few
from .._errors import InputError
from .pool import Pool


def chosen_workers(names: list[str], pool: Pool, in_run: Collection[str]) -> list[str]:
    if not names:
        raise InputError("poolnet_retire_hosts: name the workers to retire, each by its own name.")
    workers = {host.lower(): host for host in pool.plain_workers()}
    workers |= {host: host for host in pool.plain_workers()}  # Two may differ only in case.
    if unknown := [name for name in names if name.lower() not in workers]:
        raise InputError(
            f"poolnet_retire_hosts: {name_a_few(unknown, 5)}: the inventory has no such host that"
            " is only a worker. Give each one's own name, and no group or pattern. Take it out of"
            " the inventory only afterwards."
        )
    chosen = list(dict.fromkeys(workers.get(name) or workers[name.lower()] for name in names))
    if left_out := [host for host in (*chosen, *servers_of(pool.members)) if host not in in_run]:
        raise InputError(
            f"retire.yml needs {name_a_few(left_out, 5)}, which --limit leaves out. Drop --limit:"
            " poolnet_retire_hosts chooses the workers."
        )
    return chosen


def networks_of_their_own(hosts: Collection[str], pool: Pool) -> dict[str, list[str]]:
    """Without those that a host shares with one that stays, as behind a NAT."""
    everyone = {host: own for kind in KINDS for host, own in pool.addresses(kind).items()}
    staying = Counter(each for host, own in everyone.items() if host not in hosts for each in own)
    return {host: [each for each in everyone[host] if not staying[each]] for host in hosts}


def single_addresses(networks: list[str]) -> list[str]:
    parsed = map(ipaddress.ip_network, networks)
    return [str(each.network_address) for each in parsed if each.num_addresses == 1]
