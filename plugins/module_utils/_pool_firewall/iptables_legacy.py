"""iptables-legacy, on a host whose plain `iptables` works on nftables."""

from __future__ import annotations

from .iptables import Iptables
from .read_iptables import (
    CHAIN_PREFIX,
    LEGACY_TABLES,
    LEGACY_TOOLS,
    families,
    has_legacy_table,
    is_legacy_by_default,
)


class IptablesLegacy(Iptables):
    name = "iptables-legacy"
    tools = LEGACY_TOOLS

    @property
    def chain(self) -> str:
        return f"{CHAIN_PREFIX}legacy"  # With a set's name it may have 28 letters.

    def is_installed(self) -> bool:
        is_in_use = any(map(has_legacy_table, families()))
        return is_in_use and super().is_installed() and not is_legacy_by_default()

    def is_loaded(self) -> bool:
        return self.is_installed() and super().is_loaded()

    def live_refusal(self) -> str:
        return super().live_refusal() if self.is_installed() else ""

    def own_tables(self) -> tuple[str, ...]:
        return tuple(LEGACY_TABLES.values())
