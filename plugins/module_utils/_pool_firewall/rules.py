"""What a node admits, in terms that every back end can apply. No I/O."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Union

from .._ports import Ports
from .interface import POOL_PORT, Request

Network = Union[ipaddress.IPv4Network, ipaddress.IPv6Network]
FAMILIES = (4, 6)


class Rule(NamedTuple):
    """New connections to these ports are admitted from one set of peers, and from nobody else."""

    protocol: str
    ports: Ports
    peers: str


class Rules(NamedTuple):
    rules: tuple[Rule, ...]
    sets: dict[str, list[str]]
    action: str  # drop or reject
    chain: str  # another table's chain that must admit the peers too

    def members(self, name: str, family: int) -> list[str]:
        return [each for each in self.sets[name] if (":" in each) == (family == 6)]

    def merged(self, name: str, family: int) -> list[str]:
        """The same addresses in as few networks as possible, for a back end without sets."""
        networks: list[Any] = [ipaddress.ip_network(each) for each in self.members(name, family)]
        return [as_text(network) for network in ipaddress.collapse_addresses(networks)]

    @property
    def guarded(self) -> list[tuple[str, Ports]]:
        return list(dict.fromkeys(rule[:2] for rule in self.rules))

    def without(self, networks: Iterable[str]) -> Rules:
        gone = {as_text(ipaddress.ip_network(each)) for each in networks}
        sets = {name: [m for m in members if m not in gone] for name, members in self.sets.items()}
        return self._replace(sets=sets)

    def covering(self, networks: Iterable[str]) -> list[str]:
        """Those of them that some rule admits."""
        if not networks:
            return []
        admits, ports = self.gate(), [r.ports.low for r in self.rules if r.protocol == "tcp"]
        hosts = (each.partition("/")[0] for each in networks)
        return [host for host in hosts if any(admits(host, port) for port in ports)]

    def gate(self) -> Callable[[str, int], bool]:
        """A function that says whether an address may open a TCP connection to a port."""
        sets = {name: set(map(ipaddress.ip_network, each)) for name, each in self.sets.items()}
        prefixes = {(each.version, each.prefixlen) for group in sets.values() for each in group}

        def admits(host: str, port: int) -> bool:
            address = ipaddress.ip_network(host)
            around = {
                address.supernet(new_prefix=length)
                for version, length in prefixes
                if version == address.version
            }
            rules = [
                each for each in self.rules if each.protocol == "tcp" and each.ports.holds(port)
            ]
            return not rules or any(around & sets[rule.peers] for rule in rules)

        return admits

    def describe(self) -> str:
        lines = [f"{rule.protocol} {rule.ports}: admit {rule.peers}" for rule in self.rules]
        lines += [
            f"{protocol} {ports}: {self.action} all others" for protocol, ports in self.guarded
        ]
        lines += [f"also admitted in the chain {self.chain}"] if self.chain else []
        lines += [f"{name}: {member}" for name, members in self.sets.items() for member in members]
        return "\n".join(lines) + "\n"


def build_rules(request: Request, pool_ports: Iterable[int]) -> Rules:
    pool = [Ports(port, port) for port in sorted(pool_ports)]
    rules = (
        Rule(flow["protocol"], ports, flow["peers"])
        for flow in request["flows"]
        for ports in (pool if flow["ports"] == POOL_PORT else [Ports.parse(flow["ports"])])
    )
    sets = {name: without_overlap(members) for name, members in request["sets"].items()}
    return Rules(tuple(dict.fromkeys(rules)), sets, request["action"], request["chain"])


def without_overlap(members: Iterable[str]) -> list[str]:
    """Sorted, and without what another member covers: sets take no overlap, and no /0."""
    kept: list[Network] = []
    for network in sorted(
        map(ipaddress.ip_network, members),
        key=lambda each: (each.version, int(each.network_address), each.prefixlen),
    ):
        if not kept or network.network_address not in kept[-1]:
            kept.append(network)
    return [
        as_text(part) for each in kept for part in ([each] if each.prefixlen else each.subnets())
    ]


def as_text(network: Network) -> str:
    return str(network.network_address if network.num_addresses == 1 else network)
