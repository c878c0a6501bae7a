"""Stops a removal after which the site's own firewall would shut the pool out."""

from __future__ import annotations

import ipaddress
import re
import socket
from collections.abc import Iterator

from .._node.commands import attempt
from .._node.errors import NodeError
from .._text import name_a_few
from .backend import Backend
from .rules import Network, Rules, as_text
from .ruleset import Connection, Ruleset

_OVERRIDE = "To remove our rules regardless, set pool_firewall_allow_cut_off=true."
_FAMILIES = {"ip": (4,), "ip6": (6,), "inet": (4, 6)}


def require_open_without(rules: Rules, backend: Backend) -> None:
    try:
        ruleset = backend.ruleset(rules)
    except (NodeError, ValueError) as error:
        raise NodeError(
            "Cannot tell whether this host's own firewall admits the pool without our rules, so"
            f" none was removed: {error}. {_OVERRIDE}"
        ) from None
    found = list(_shut_out(ruleset, rules))
    if not found:
        return
    is_certain = all(verdicts == {"drop"} for _connection, verdicts, _chain in found)
    ports = dict.fromkeys(f"{each.ports}/{each.protocol}" for each, _verdicts, _chain in found)
    peers = dict.fromkeys(as_text(each.source) for each, _verdicts, _chain in found if each.source)
    commands = dict.fromkeys(
        backend.opening_command(each.protocol, each.ports, chain)
        for each, _verdicts, chain in found
    )
    raise NodeError(
        f"Without our rules, this host's own firewall {'would' if is_certain else 'might'} close"
        f" {', '.join(ports)} to {name_a_few(peers, 5)}, so none was removed."
        f"{'' if is_certain else ' It depends on a rule that we cannot evaluate.'}"
        " Admit the pool there first, and save that with your own rules. This admits everyone:"
        f" `{' && '.join(commands)}`. {_OVERRIDE}"
    )


def _shut_out(ruleset: Ruleset, rules: Rules) -> Iterator[tuple[Connection, set[str], str]]:
    """Each connection that may be dropped, its verdicts, and the chain where we admit it now."""
    if not ruleset.inputs:
        return
    for protocol, ports, peers in rules.rules:
        for source, interface in _arrivals(list(map(ipaddress.ip_network, rules.sets[peers]))):
            connection = Connection(protocol, ports, source, interface)
            for start in ruleset.inputs:
                if source.version in _FAMILIES[start.split()[0]]:
                    verdicts, chains = ruleset.without_ours(start, connection)
                    if "drop" in verdicts:
                        yield connection, verdicts, chains[-1]


def _arrivals(peers: list[Network]) -> Iterator[tuple[Network, str]]:
    """Each peer with the interface of our route to it, or without a route with every interface."""
    questions = "".join(f"route get {peer[end]}\n" for peer in peers for end in (0, -1))
    answers = attempt("ip", "-force", "-oneline", "-batch", "-", stdin=questions).stdout
    routes = dict(re.findall(r"^(?:[a-z]+ )?(\S+) .*?\bdev (\S+)", answers, re.MULTILINE))
    outside = [name for _index, name in socket.if_nameindex() if name != "lo"]
    for peer in peers:
        first, last = routes.get(str(peer[0])), routes.get(str(peer[-1]))
        if first == "lo" and peer.num_addresses == 1:
            continue  # this host
        for interface in [first] if first and first == last != "lo" else outside:
            yield peer, interface
