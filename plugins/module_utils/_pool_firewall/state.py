"""The rules that were last kept on this node."""

from __future__ import annotations

from typing import NamedTuple, TypedDict

from .._node.state import STATE_FOLDER, load_state, save_state
from .._ports import Ports
from .rules import Rule, Rules

_FILE = STATE_FOLDER / "firewall.json"


class Kept(NamedTuple):
    backend: str
    rules: Rules
    fingerprint: str  # of the rules when they were live; empty if they were only staged for boot


class _StoredRules(TypedDict):
    rules: list[list[str]]  # protocol, ports, peers
    sets: dict[str, list[str]]
    action: str
    chain: str


class _Format1(TypedDict):
    backend: str
    rules: _StoredRules
    fingerprint: str


def load_kept() -> Kept | None:
    return load_state(_FILE, {1: _read})


def save_kept(kept: Kept | None) -> None:
    save_state(_FILE, 1, _stored(kept) if kept else None)


def _read(stored: _Format1) -> Kept:
    fields = stored["rules"]
    each = (Rule(protocol, Ports.parse(ports), peers) for protocol, ports, peers in fields["rules"])
    rules = Rules(tuple(each), fields["sets"], fields["action"], fields["chain"])
    return Kept(stored["backend"], rules, stored["fingerprint"])


def _stored(kept: Kept) -> _Format1:
    rules, sets, action, chain = kept.rules
    rows = [[rule.protocol, str(rule.ports), rule.peers] for rule in rules]
    fields = _StoredRules(rules=rows, sets=sets, action=action, chain=chain)
    return _Format1(backend=kept.backend, rules=fields, fingerprint=kept.fingerprint)
