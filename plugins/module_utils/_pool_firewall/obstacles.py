"""Finds other tables' chains that would drop what we admit: in nftables an accept is not final."""

from __future__ import annotations

from collections.abc import Collection

from .._node.changes import Changes
from .._node.commands import is_installed
from .._node.errors import NodeError
from .read_nftables import read_nftables
from .rules import Rules
from .ruleset import Connection, Ruleset


def require_no_obstacle(rules: Rules, own_tables: Collection[str], changes: Changes) -> None:
    if not is_installed("nft"):
        return  # Only nft can list the tables.
    try:
        ruleset = read_nftables()
    except (NodeError, ValueError) as error:
        changes.notes.append(f"Other tables were not checked for rules that drop the pool: {error}")
        return
    if rules.chain and rules.chain not in ruleset.chains:
        raise NodeError(
            f"pool_firewall_chain is '{rules.chain}', but there is no such chain."
            f" The input chains are: {', '.join(ruleset.inputs) or 'none'}."
        )
    for chain in obstacles(ruleset, rules):
        if chain.rpartition(" ")[0] not in own_tables:
            raise NodeError(
                f"The nftables chain '{chain}' would drop the pool's traffic, whatever we admit."
                f" Set pool_firewall_chain: '{chain}' with the nftables back end to have the pool"
                " admitted there too, or open the pool's ports there yourself. If the chain is"
                " iptables' own, set pool_firewall_backend: iptables instead."
            )


def obstacles(ruleset: Ruleset, rules: Rules) -> list[str]:
    def verdict(chain: str, connection: Connection) -> str | None:
        """A rule that may not apply is passed over, unless it drops these very ports."""
        if chain == rules.chain:
            return "accept"
        for line in ruleset.chains[chain]:
            applies = line.applies(connection)
            names_ports = any(match.holds(connection) for match in line.matches_on("port"))
            may_drop = applies is None and names_ports and line.verdict == "drop"
            if line.is_ours or not (applies or may_drop):
                continue
            if not line.target:
                return None if line.verdict == "return" else line.verdict
            if (result := verdict(line.target, connection)) or line.verdict == "goto":
                return result
        return None

    return [
        chain
        for chain, policy in ruleset.inputs.items()
        if any((verdict(chain, Connection(*flow)) or policy) == "drop" for flow in rules.guarded)
    ]
