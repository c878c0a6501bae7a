"""How each peer's connections arrive at this node."""

from __future__ import annotations

import ipaddress
import re
import socket
from collections.abc import Collection, Iterator

from .._node.commands import attempt
from .rules import Network, Rule, Rules
from .ruleset import Connection, families_of


def arrivals(chains: Collection[str], rules: Rules, rule: Rule) -> Iterator[tuple[str, Connection]]:
    """Each connection that a rule admits, with each of these input chains that it passes."""
    peers = list(map(ipaddress.ip_network, rules.sets[rule.peers]))
    for source, interface in _interfaces(peers) if chains else ():
        for chain in chains:
            if source.version in families_of(chain):
                yield chain, Connection(rule.protocol, rule.ports, source, interface)


def outside_interfaces() -> list[str]:
    return [name for _index, name in socket.if_nameindex() if name != "lo"]


def _interfaces(peers: list[Network]) -> Iterator[tuple[Network, str]]:
    """Each peer with the interface of our route to it, or without a route with every interface."""
    questions = "".join(f"route get {peer[end]}\n" for peer in peers for end in (0, -1))
    answers = attempt("ip", "-force", "-oneline", "-batch", "-", stdin=questions).stdout
    routes = dict(re.findall(r"^(?:[a-z]+ )?(\S+) .*?\bdev (\S+)", answers, re.MULTILINE))
    outside = outside_interfaces()
    for peer in peers:
        first, last = routes.get(str(peer[0])), routes.get(str(peer[-1]))
        if first == "lo" and peer.num_addresses == 1:
            continue  # this host
        for interface in [first] if first and first == last != "lo" else outside:
            yield peer, interface
