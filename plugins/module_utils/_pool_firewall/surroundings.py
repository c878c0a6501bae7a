"""What the site's own rules mean for ours, and ours for the site's."""

from __future__ import annotations

import ipaddress
from collections.abc import Collection, Iterator

from .._node.changes import Changes
from .._node.errors import NodeError
from .._ports import Ports
from .._text import name_a_few
from .obstacles import obstacles
from .rules import Rules
from .ruleset import Connection, Line, Ruleset, span_of, spans_match


def doubts_about(
    ruleset: Ruleset, rules: Rules, own_tables: Collection[str], changes: Changes
) -> list[str]:
    """The chains that may drop the pool. One that surely does is an error, if we are to enforce."""
    if rules.chain and rules.chain not in ruleset.chains:
        raise NodeError(
            f"pool_firewall_chain is '{rules.chain}', but there is no such chain."
            f" The input chains are: {', '.join(ruleset.inputs) or 'none'}."
        )
    doubts, notes = [], []
    for each in obstacles(ruleset, rules, own_tables):
        if each.closed_to and rules.is_enforced:
            raise NodeError(each.refusal())
        if each.closed_to:
            notes.append(f"Enforcing would stop here. {each.refusal()}")
        if each.bans:
            notes.append(f"Your chain '{each.chain}' drops the peers {name_a_few(each.bans, 5)}.")
        doubts += [f"the chain '{each.chain}'"] * each.is_in_doubt
    changes.notes += dict.fromkeys(notes)
    return list(dict.fromkeys(doubts))


def narrowed_ports(ruleset: Ruleset, rules: Rules) -> Iterator[tuple[str, Ports, str]]:
    """Each guarded port that a rule of the site's opens to more than our peers, and its chain."""
    accepts = [(chain, line) for chain, line in _incoming(ruleset) if line.verdict == "accept"]
    for protocol, ports in rules.guarded:
        names = {rule.peers for rule in rules.rules if rule[:2] == (protocol, ports)}
        members = (ipaddress.ip_network(each) for name in names for each in rules.sets[name])
        peers = spans_match("source", map(span_of, members))
        for chain, line in accepts:
            named = [each for each in line.matches_on("port") if not each.negated]
            sources = [each for each in line.matches_on("source") if not each.negated]
            is_for_peers = any(all(map(peers.covers, each.spans)) for each in sources)
            may_apply = line.applies(Connection(protocol, ports)) is not False
            if named and may_apply and not is_for_peers:
                yield protocol, ports, chain
                break


def _incoming(ruleset: Ruleset) -> Iterator[tuple[str, Line]]:
    pending, seen = list(ruleset.inputs), set(ruleset.inputs)
    while pending:
        chain = pending.pop()
        for line in (each for each in ruleset.chains[chain] if not each.is_ours):
            if line.target and line.target not in seen:
                seen.add(line.target)
                pending.append(line.target)
            yield chain, line
