"""Reads every live rule that an incoming packet meets, but for the tables that are wholly ours."""

from __future__ import annotations

from .._node.commands import attempt, is_installed, run
from .read_iptables import TOOLS, families, read_iptables
from .read_nftables import read_nftables
from .ruleset import Ruleset


def read_ruleset() -> Ruleset:
    """Raises NodeError or ValueError."""
    has_nft = is_installed("nft")
    ruleset = read_nftables() if has_nft else Ruleset({}, {})
    for family in families() if is_installed("iptables-save") else ():
        # nft cannot show iptables' extensions, nor any of the legacy tables.
        command = f"{TOOLS[family]}-save"
        filters = read_iptables(attempt(command).stdout if has_nft else run(command), family)
        ruleset.chains.update(filters.chains)
        ruleset.inputs.update(filters.inputs)
    return ruleset
