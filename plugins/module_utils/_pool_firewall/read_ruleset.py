"""Reads every live rule that an incoming packet meets, but for the tables that are wholly ours."""

from __future__ import annotations

from .._node.commands import attempt, is_installed, run
from .read_iptables import (
    LEGACY_TABLES,
    LEGACY_TOOLS,
    TABLES,
    TOOLS,
    families,
    has_legacy_table,
    is_legacy_by_default,
    read_iptables,
)
from .read_nftables import read_nftables
from .ruleset import Ruleset


def read_ruleset() -> Ruleset:
    """Raises NodeError or ValueError."""
    has_nft, is_legacy = is_installed("nft"), is_legacy_by_default()
    ruleset = read_nftables() if has_nft else Ruleset({}, {})
    saved, unread = {}, []
    for family in families():
        # nft cannot show iptables' extensions, nor any of the legacy tables.
        command = f"{TOOLS[family]}{'-nft' * is_legacy}-save"
        if is_installed(command):
            saved[TABLES[family]] = attempt(command).stdout if has_nft else run(command)
        command = f"{(TOOLS if is_legacy else LEGACY_TOOLS)[family]}-save"
        if has_legacy_table(family) and is_installed(command):
            saved[LEGACY_TABLES[family]] = run(command)
        elif has_legacy_table(family):
            unread.append(f"the table of {LEGACY_TOOLS[family]} (no program here lists it)")
    for table, text in saved.items():
        filters = read_iptables(text, table)
        ruleset.chains.update(filters.chains)
        ruleset.inputs.update(filters.inputs)
    return ruleset._replace(unread=tuple(unread))
