"""What the engine knows of the pool, besides its findings."""

from __future__ import annotations

import contextlib
import functools
import ipaddress
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..findings import Finding

_PREFIXES = {4: (24, 26, 22), 6: (64,)}  # Of subnets that fit equally well, the first is named.


def sole_owners(claims: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The host of each name or address, unless several have it, as with a container bridge's."""
    owners: dict[str, set[str]] = {}
    for name, host in claims:
        owners.setdefault(name, set()).add(host)
    return {name: min(hosts) for name, hosts in owners.items() if len(hosts) == 1}


def _nobody(_server: str, _moment: float) -> Collection[str]:
    return ()


@dataclass
class Hosts:
    host_at: Mapping[str, str]  # by each address and each name
    # None when all the findings hold now. Otherwise each has a start, and an end unless it lasts.
    now: float | None = None
    servers: Collection[str] = ()
    managers: Sequence[str] = ()
    addresses: Mapping[str, str] = field(default_factory=dict)  # from which each host calls
    probed_by: Mapping[str, Collection[str]] = field(default_factory=dict)  # of each that probes
    # The hosts that were probing a server at a time. Each that found no fault had a sound path.
    witnesses: Callable[[str, float], Collection[str]] = _nobody

    def __post_init__(self) -> None:
        self.peers_of = functools.cache(self._peers_of)
        self.subnets_of = functools.cache(self._subnets_of)

    @functools.cached_property
    def in_subnet(self) -> dict[str, list[str]]:
        members: dict[str, list[str]] = {}
        for host in self.addresses:
            for subnet in self.subnets_of(host):
                members.setdefault(subnet, []).append(host)
        return members

    def span_of(self, finding: Finding) -> tuple[float, float]:
        if self.now is None:
            return 0, 0
        return finding.start, self.now if finding.last is None else finding.last

    def _peers_of(self, finding: Finding) -> dict[str, None]:
        return dict.fromkeys(self.host_at.get(each.lower(), each) for each in finding.peers)

    def _subnets_of(self, host: str) -> list[str]:
        with contextlib.suppress(ValueError):  # Its address may not be known.
            address = ipaddress.ip_address(self.addresses.get(host, host))
            spare_bits = {size: address.max_prefixlen - size for size in _PREFIXES[address.version]}
            return [
                f"{type(address)(int(address) >> bits << bits)}/{size}"
                for size, bits in spare_bits.items()
            ]
        return []
