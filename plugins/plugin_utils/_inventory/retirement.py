"""The workers that retire.yml was told to take out, and how the servers know them."""

from __future__ import annotations

import ipaddress
from collections import Counter
from collections.abc import Collection

from ...module_utils._condor.advertised import as_host_address, is_host_name
from ...module_utils._members import KINDS, all_hosts, servers_of
from ...module_utils._text import name_a_few
from .._errors import InputError
from .pool import Pool


def chosen_workers(names: list[str], pool: Pool, in_run: Collection[str]) -> list[str]:
    """The inventory's name of each, or else the name or the address that was given."""
    if not names:
        raise InputError("poolnet_retire_hosts: name the workers to retire, each by its own name.")
    everyone = all_hosts(pool.members)
    known = {host.lower(): host for host in everyone}
    known |= {host: host for host in everyone}  # Two may differ only in case.
    given = {name: name.lower() if name.lower() in known else _as_written(name) for name in names}
    if any(name not in known and name.lower() not in known for name in names):
        known = _by_address(pool) | known
    chosen = {name: known.get(name) or known.get(its, its) for name, its in given.items()}
    taken = {*pool.group_names.values(), "all", ""}
    if wrong := [
        n for n, h in chosen.items() if everyone.get(h, h in taken) not in {"worker", False}
    ]:
        raise InputError(
            f"poolnet_retire_hosts: {name_a_few(wrong, 5)}: that is no host that is only a worker."
            " Give each one's own name or address, and no group or pattern."
        )
    hosts = list(dict.fromkeys(chosen.values()))
    needed = [*filter(everyone.__contains__, hosts), *servers_of(pool.members)]
    if left_out := [host for host in needed if host not in in_run]:
        raise InputError(
            f"retire.yml needs {name_a_few(left_out, 5)}, which --limit leaves out. Drop --limit:"
            " poolnet_retire_hosts chooses the workers."
        )
    return hosts


def _as_written(name: str) -> str:
    """Nothing unless it is an address or a host's name."""
    return as_host_address(name.strip("[]")) or name.lower() * is_host_name(name.lower())


def _by_address(pool: Pool) -> dict[str, str]:
    addresses = {host: own for kind in KINDS for host, own in pool.addresses(kind).items()}
    uses = Counter(each for own in addresses.values() for each in own)
    return {
        address: host
        for host, own in addresses.items()
        for address in single_addresses([each for each in own if uses[each] == 1])
    }


def networks_of_their_own(hosts: Collection[str], pool: Pool) -> dict[str, list[str]]:
    """Without those that a host shares with one that stays, as behind a NAT."""
    everyone = {host: own for kind in KINDS for host, own in pool.addresses(kind).items()}
    staying = Counter(each for host, own in everyone.items() if host not in hosts for each in own)
    return {host: [each for each in everyone[host] if not staying[each]] for host in hosts}


def single_addresses(networks: list[str]) -> list[str]:
    parsed = map(ipaddress.ip_network, networks)
    return [str(each.network_address) for each in parsed if each.num_addresses == 1]
