"""What the site's own rules mean for ours, and ours for the site's."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Collection, Iterator

from .._node.changes import Changes
from .._node.errors import NodeError
from .._ports import Ports
from .._text import name_a_few
from .backend import Backend
from .detect import BACKENDS
from .nftables import is_plain_name
from .obstacles import obstacles
from .rules import Rules
from .ruleset import Connection, Line, Ruleset, span_of, spans_match

# A rule of nft's own would spoil these chains for the program that manages them.
_MANAGED = re.compile(r"\S+ firewalld |ip6? (filter|iptables-legacy|mangle|nat|security) INPUT$")


def way_in(
    ruleset: Ruleset, rules: Rules, backend: Backend, *, may_choose: bool
) -> tuple[Rules, Backend]:
    """The rules and the back end that get the pool past whatever would shut it out."""
    if backend.name in {"firewalld", "ufw"}:
        return rules, backend
    # A rule that we cannot evaluate, such as one on a mark, is unlikely to be there for the pool.
    plain = {
        chain: [line for line in lines if not line.matches_on("unknown")]
        for chain, lines in ruleset.chains.items()
    }
    found = obstacles(ruleset._replace(chains=plain), rules, ())
    closed = [each.chain for each in found if each.closed_to]
    tables = {chain.rpartition(" ")[0] for chain in closed}
    if may_choose and closed and not rules.chains and all(c.endswith(" INPUT") for c in closed):
        for other in (BACKENDS["iptables"], BACKENDS["iptables-legacy"]):
            if other.is_usable() and tables <= set(other.own_tables()):
                return rules, other
    open_to_us = [chain for chain in closed if is_plain_name(chain) and not _MANAGED.match(chain)]
    if open_to_us and may_choose and len(open_to_us) == len(closed):
        backend = BACKENDS["nftables"]
    if backend.name != "nftables":
        return rules, backend
    return rules._replace(chains=tuple(dict.fromkeys([*rules.chains, *open_to_us]))), backend


def doubts_about(
    ruleset: Ruleset, rules: Rules, own_tables: Collection[str], changes: Changes
) -> list[str]:
    """The chains that may drop the pool. One that surely does is an error, if we are to enforce."""
    for chain in set(rules.chains) - set(ruleset.chains):
        raise NodeError(
            f"pool_firewall_chain is '{chain}', but there is no such chain."
            f" The input chains are: {', '.join(ruleset.inputs) or 'none'}."
        )
    doubts, notes = list(ruleset.unread), []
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
