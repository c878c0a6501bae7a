"""Stops a change that would cut off part of a live pool."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable

from .._node.errors import NodeError
from .._text import name_a_few
from .callers.search import Found
from .callers.sign import MONITOR, SUBMIT, TRUSTED, VARIABLES, Sign
from .interface import Request
from .rules import Rules, among, without_overlap

# Of a node's peers: so many, and either that share or that many.
_FEW, _LARGE_SHARE, _VERY_MANY = 3, 1 / 3, 100
_MOST_TO_PASTE, _MOST_MANAGERS = 200, 10


def require_nobody_cut_off(
    found: Found, rules: Rules, before: Rules | None, request: Request
) -> None:
    """`before` are the rules that enforce now: whoever they refuse is not newly shut out."""
    admits, admitted = rules.gate(), before and before.gate()
    is_let_go = among(request["let_go"])
    cut_off: dict[str, list[Sign]] = {}
    for sign in sorted(set(found.signs)):
        address = sign.caller.address
        if not (admits(sign.caller) or is_let_go(address)) and (
            not admitted or admitted(sign.caller)
        ):
            cut_off.setdefault(address, []).append(sign)
    patterns = [each for each in found.patterns if each not in request["let_go_patterns"]]
    if not cut_off and not patterns:
        return
    named = [
        f"{address} ({name_a_few(dict.fromkeys(each.evidence for each in signs), 3, '; ')})"
        for address, signs in cut_off.items()
    ]
    named += [f"whoever else matches {each} (in FLOCK_FROM)" for each in patterns]
    managers = {a: each.manager for a, signs in cut_off.items() for each in signs if each.manager}
    others = {address: signs for address, signs in cut_off.items() if address not in managers}
    raise NodeError(
        f"The new rules would shut out {name_a_few(named, 10)}, so none was changed."
        f"{_how_to_keep(managers)}{_how_to_admit(others, request)}"
        f"{_how_to_let_go(others, patterns)}"
    )


def _how_to_keep(managers: dict[str, str]) -> str:
    """No host can do without its central manager, so nobody is told how to shut one out."""
    return "".join(
        f" {address} is the pool's own central manager: add it to the poolnet_addresses of {name}."
        for address, name in list(managers.items())[:_MOST_MANAGERS]
    )


def _how_to_let_go(addresses: Collection[str], patterns: list[str]) -> str:
    if not addresses and not patterns:
        return ""
    by_name = (
        f" No rule can match a name: put such hosts' networks in {SUBMIT}, and let the rest go."
    )
    return (
        f"{by_name if patterns else ''} To shut them out, add to group_vars/all:"
        f" {_line('pool_firewall_let_go', [*addresses, *patterns])}. A worker of the inventory"
        " leaves through retire.yml. To shut out whoever is not named, set"
        " pool_firewall_allow_cut_off=true."
    )


def _how_to_admit(cut_off: dict[str, list[Sign]], request: Request) -> str:
    addresses: dict[str, list[str]] = {}
    for address, signs in cut_off.items():
        fitting = {each.variable for each in signs}
        if "central_manager" not in request["kinds"]:
            fitting.discard(MONITOR)
        variable = next((each for each in VARIABLES if each in fitting), TRUSTED)
        addresses.setdefault(variable, []).append(address)
    lines = " and ".join(_line(name, without_overlap(its)) for name, its in addresses.items())
    return lines and (
        f" To admit them, add to group_vars/all, beside any entries that you have there: {lines}."
        " An address of a host of the inventory goes in that host's poolnet_addresses."
    )


def _line(variable: str, entries: Iterable[str]) -> str:
    return f"`{variable}: {json.dumps(list(entries)[:_MOST_TO_PASTE])}`".replace('"', "'")


def require_most_peers_kept(members: list[str], before: Rules, let_go: Collection[str]) -> None:
    """A slice of an inventory, or a broken one, looks like a pool that has shrunk."""
    had, stays = before.sets.get("pool", []), among([*members, *let_go])
    lost = [each for each in had if not stays(each)]
    is_many = len(lost) >= max(_FEW, min(_LARGE_SHARE * len(had), _VERY_MANY))
    if lost and (is_many or not members):
        raise NodeError(
            f"The inventory has lost {len(lost):,} of the {len(had):,} addresses that this host"
            f" admits: {name_a_few(lost, 5)}. If it is a slice of the pool, set"
            " poolnet_members_file. If they are to go, name them in pool_firewall_let_go, or set"
            " pool_firewall_allow_cut_off=true."
        )
