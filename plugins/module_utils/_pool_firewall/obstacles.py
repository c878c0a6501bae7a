"""Finds other tables' chains that would drop what we admit: in nftables an accept is not final."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._text import name_a_few
from .arrivals import arrivals, outside_interfaces
from .rules import Rule, Rules, as_text
from .ruleset import Connection, Ruleset, families_of

_ANYBODY = {4: ipaddress.ip_network("203.0.113.255"), 6: ipaddress.ip_network("2001:db8:ffff::")}
_EVERYBODY = [ipaddress.ip_network(each) for each in ("0.0.0.0/0", "2000::/3", "fc00::/7")]


class Obstacle(NamedTuple):
    chain: str
    closed_to: list[str]  # the peers that it surely drops, as it does anybody
    bans: list[str]  # those that it singles out
    is_in_doubt: bool  # for some peer

    def refusal(self) -> str:
        return (
            f"The chain '{self.chain}' would drop the pool's traffic from"
            f" {name_a_few(self.closed_to, 3)}, whatever we admit. Open the pool's ports there"
            " yourself. If it is this host's only firewall, set pool_firewall_backend: auto."
        )


def obstacles(ruleset: Ruleset, rules: Rules, own_tables: Collection[str]) -> Iterator[Obstacle]:
    foreign = [chain for chain in ruleset.inputs if chain.rpartition(" ")[0] not in own_tables]
    for chain in foreign:
        for rule in rules.rules:
            if "drop" in ruleset.verdicts(chain, Connection(*rule[:2]), rules.chains):
                found = _for_each_peer(ruleset, rules, rule, chain)
                if found.closed_to or found.bans or found.is_in_doubt:
                    yield found


def surely_admitted(ruleset: Ruleset, rules: Rules) -> set[str]:
    """The peers that the site's own rules let in at every port that they need."""
    in_doubt = {
        as_text(connection.source)
        for rule in rules.rules
        for chain, connection in arrivals(ruleset.inputs, rules, rule)
        if connection.source and "drop" in ruleset.verdicts(chain, connection)
    }
    return {member for members in rules.sets.values() for member in members} - in_doubt


def admits_nobody(ruleset: Ruleset, rules: Rules) -> bool:
    """Whether the site's own rules surely close our ports to every other host."""
    return all(
        any(
            ruleset.verdicts(chain, Connection(protocol, ports, everybody, interface)) == {"drop"}
            for chain in ruleset.inputs
            if everybody.version in families_of(chain)
        )
        for protocol, ports in rules.guarded
        for everybody in _EVERYBODY
        for interface in outside_interfaces()
    )


def _for_each_peer(ruleset: Ruleset, rules: Rules, rule: Rule, chain: str) -> Obstacle:
    verdicts: dict[str, set[str]] = {}
    singled_out = set()
    for _chain, connection in arrivals([chain], rules, rule):
        if (source := connection.source) is not None:
            its = ruleset.verdicts(chain, connection, rules.chains)
            verdicts.setdefault(as_text(source), set()).update(its)
            anybody = connection._replace(source=_ANYBODY[source.version])
            if its == {"drop"} and "accept" in ruleset.verdicts(chain, anybody, rules.chains):
                singled_out.add(as_text(source))
    dropped = [peer for peer, its in verdicts.items() if its == {"drop"}]
    return Obstacle(
        chain,
        closed_to=[peer for peer in dropped if peer not in singled_out],
        bans=[peer for peer in dropped if peer in singled_out],
        is_in_doubt=any(len(its) > 1 for its in verdicts.values()),
    )
