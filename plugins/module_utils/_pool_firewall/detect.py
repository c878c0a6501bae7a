"""Chooses the firewall to work through."""

from __future__ import annotations

from .._node.errors import NodeError
from .._node.systemd import has_systemd
from .backend import Backend
from .firewalld import Firewalld
from .iptables import Iptables
from .iptables_legacy import IptablesLegacy
from .nftables import Nftables
from .state import Kept
from .ufw import Ufw

# In the order of detection: the first two fill the tables of the others.
BACKENDS: dict[str, Backend] = {
    backend.name: backend
    for backend in (Firewalld(), Ufw(), Nftables(), Iptables(), IptablesLegacy())
}


def action_in_force(kept: Kept | None) -> str:
    """For a run that names none. Where our state is lost, the live rules tell."""
    if kept:
        return kept.rules.action if kept.rules.is_enforced else "admit"
    live = (each.live_refusal() for each in BACKENDS.values() if has_systemd())
    return next(filter(None, live), "admit")


def choose_backend(asked: str, before: str | None) -> Backend:
    if not has_systemd():
        for backend in BACKENDS.values():
            if asked in {"auto", backend.name} and backend.starts_at_boot():
                return backend
    if asked != "auto":
        if not BACKENDS[asked].is_usable():
            raise NodeError(
                f"pool_firewall_backend is {asked}, which is not installed or not running here, and"
                " we never turn a firewall on. Start it yourself, or set the variable to auto."
            )
        return BACKENDS[asked]
    for backend in BACKENDS.values():
        if backend.is_installed() and backend.is_active():
            return backend
    for name in (before, "nftables", "iptables"):
        if name and BACKENDS[name].is_usable():
            return BACKENDS[name]
    raise NodeError("No firewall is installed here. Install nftables, or skip the firewall tag.")
