"""The rules that were last kept on this node."""

from __future__ import annotations

from typing import Any, NamedTuple, TypedDict

from .._node.state import STATE_FOLDER, load_state, save_state
from .._ports import Ports
from .rules import Rule, Rules

FILE = STATE_FOLDER / "firewall.json"


class Kept(NamedTuple):
    backend: str
    rules: Rules
    fingerprint: str  # of the rules when they were live; empty if they were only staged for boot


class _StoredRules(TypedDict):
    rules: list[list[str]]  # protocol, ports, peers
    sets: dict[str, list[str]]
    action: str
    chains: list[str]


class _Format2(TypedDict):
    backend: str
    rules: _StoredRules
    fingerprint: str


def load_kept() -> Kept | None:
    return load_state(FILE, {1: _read_format_1, 2: _read})


def save_kept(kept: Kept | None) -> None:
    save_state(FILE, 2, _stored(kept) if kept else None)


def _read_format_1(stored: Any) -> Kept:  # noqa: ANN401
    """It had one chain at most, and no action admit."""
    chain = stored["rules"]["chain"]
    return _read(stored | {"rules": stored["rules"] | {"chains": [chain] if chain else []}})


def _read(stored: _Format2) -> Kept:
    fields = stored["rules"]
    each = (Rule(protocol, Ports.parse(ports), peers) for protocol, ports, peers in fields["rules"])
    rules = Rules(tuple(each), fields["sets"], fields["action"], tuple(fields["chains"]))
    return Kept(stored["backend"], rules, stored["fingerprint"])


def _stored(kept: Kept) -> _Format2:
    rules, sets, action, chains = kept.rules
    rows = [[rule.protocol, str(rule.ports), rule.peers] for rule in rules]
    fields = _StoredRules(rules=rows, sets=sets, action=action, chains=list(chains))
    return _Format2(backend=kept.backend, rules=fields, fingerprint=kept.fingerprint)
