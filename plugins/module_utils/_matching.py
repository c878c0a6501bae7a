"""Tells which host of the inventory each of the collector's machines is."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence


def match_hosts(
    hosts: Collection[str], machines: Mapping[str, Sequence[str]], host_at: Mapping[str, str]
) -> dict[str, str]:
    """By its name, or else one of its addresses, or else its short name. No host is two."""
    by_name = {host.lower(): host for host in hosts}
    names: dict[str, str] = {}
    taken: set[str] = set()
    for way in range(3):
        for machine, addresses in machines.items():
            candidates = (
                [by_name.get(machine), host_at.get(machine)],
                [host_at.get(address) for address in addresses],
                [by_name.get(machine.partition(".")[0])],
            )[way]
            host = next((each for each in candidates if each and each not in taken), None)
            if host and machine not in names:
                names[machine] = host
                taken.add(host)
    return names
