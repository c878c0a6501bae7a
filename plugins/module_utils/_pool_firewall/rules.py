"""What a node admits, in terms that every back end can apply. No I/O."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Union

from .._ports import Ports
from .interface import COLLECTOR_PORT, POOL_PORT, REFUSALS, Request

Network = Union[ipaddress.IPv4Network, ipaddress.IPv6Network]
FAMILIES = (4, 6)


class Rule(NamedTuple):
    """New connections to these ports are admitted from one set of peers, and from nobody else."""

    protocol: str
    ports: Ports
    peers: str


class Caller(NamedTuple):
    address: str
    port: int  # the one of ours that it needs
    protocol: str = "tcp"


class Rules(NamedTuple):
    rules: tuple[Rule, ...]
    sets: dict[str, list[str]]
    action: str  # drop, reject, admit or observe
    chains: tuple[str, ...]  # other tables' chains that must admit the peers too

    def members(self, name: str, family: int) -> list[str]:
        return [each for each in self.sets[name] if (":" in each) == (family == 6)]

    def merged(self, name: str, family: int) -> list[str]:
        """The same addresses in as few networks as possible, for a back end without sets."""
        networks: list[Any] = [ipaddress.ip_network(each) for each in self.members(name, family)]
        return [as_text(network) for network in ipaddress.collapse_addresses(networks)]

    @property
    def is_enforced(self) -> bool:
        return self.action in REFUSALS

    @property
    def opens(self) -> bool:
        """Whether the host's firewall gets rules of ours. The record is not one of them."""
        return self.action != "observe"

    @property
    def guarded(self) -> list[tuple[str, Ports]]:
        return list(dict.fromkeys(rule[:2] for rule in self.rules))

    @property
    def closed(self) -> list[tuple[str, Ports]]:
        """The ports at which all others are refused."""
        return self.guarded if self.is_enforced else []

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
        return [host for host in hosts if any(admits(Caller(host, port)) for port in ports)]

    def gate(self) -> Callable[[Caller], bool]:
        """A function that says whether a caller gets in."""
        sets = {name: among(members) for name, members in self.sets.items()}

        def admits(caller: Caller) -> bool:
            address, port, protocol = caller
            rules = [r for r in self.rules if r.protocol == protocol and r.ports.holds(port)]
            return not rules or any(sets[rule.peers](address) for rule in rules)

        return admits

    def describe(self) -> str:
        lines = [f"{rule.protocol} {rule.ports}: admit {rule.peers}" for rule in self.rules]
        verb = self.action if self.is_enforced else "record"
        lines += [f"{protocol} {ports}: {verb} all others" for protocol, ports in self.guarded]
        lines += [f"also admitted in the chain {chain}" for chain in self.chains if self.opens]
        lines += [f"{name}: {member}" for name, members in self.sets.items() for member in members]
        return "\n".join(lines) + "\n"


def build_rules(
    request: Request, pool_ports: list[int], collector_port: int | None = None
) -> Rules:
    named = {
        POOL_PORT: pool_ports,
        COLLECTOR_PORT: [collector_port] if collector_port else pool_ports,
    }

    def ranges(text: str) -> list[Ports]:
        return [Ports(n, n) for n in sorted(named[text])] if text in named else [Ports.parse(text)]

    rules = (
        Rule(flow["protocol"], ports, flow["peers"])
        for flow in request["flows"]
        for ports in ranges(flow["ports"])
    )
    sets = {name: without_overlap(members) for name, members in request["sets"].items()}
    chains = (request["chain"],) if request["chain"] else ()
    return Rules(tuple(dict.fromkeys(rules)), sets, request["action"], chains)


def among(members: Iterable[str]) -> Callable[[str], bool]:
    """A function that says whether an address or a network lies within one of these."""
    networks = set(map(ipaddress.ip_network, members))
    prefixes = {(each.version, each.prefixlen) for each in networks}

    def holds(text: str) -> bool:
        asked = ipaddress.ip_network(text)
        return any(
            asked.supernet(new_prefix=length) in networks
            for version, length in prefixes
            if version == asked.version and length <= asked.prefixlen
        )

    return holds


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
