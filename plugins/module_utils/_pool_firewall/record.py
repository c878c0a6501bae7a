"""The record of callers that our rules refuse, or would: a table that blocks nothing.

The kernel keeps it, in sets of a fixed size, and logs nothing. It is the same on every back end.
"""

from __future__ import annotations

import hashlib
import json
from typing import Any, NamedTuple

from .._node.changes import Changes, read_text
from .._node.commands import attempt, is_installed, run
from .._node.errors import NodeError
from .._node.systemd import has_systemd
from .backend import with_input
from .boot_unit import BootUnit
from .nftables import SOURCE, replacing
from .rules import FAMILIES, Caller, Rules

SIZE = 4096  # for each address family
DAYS = 8  # so that it knows a weekly caller
_TABLE = "inet poolnet_callers"
_UNIT = BootUnit("callers", "Record the callers that the HTCondor pool's rules refuse")
# Who was refused; who would be; and of those, who gets past the site's own rules.
_REFUSED, _UNLISTED, _SERVED = "refused", "unlisted", "served"
_DAY, _CLOCK_DAYS = 86400, 40  # Some kernels take no timeout above 49 days.


class Entry(NamedTuple):
    caller: Caller
    calls: int  # first packets, so a call that is dropped counts several times
    seconds_ago: int
    gets_in: bool


class Record(NamedTuple):
    entries: list[Entry]  # the busiest first
    age: int  # in seconds
    is_full: bool
    is_enforced: bool


def what_is_lacking(rules: Rules) -> str:
    if not is_installed("nft"):
        return "the program nft. Install the package nftables, which turns no firewall on"
    if not has_systemd() or _is_live(_script(rules)):
        return ""
    trial = attempt("nft", "--check", "-f", "-", stdin="\n".join(_lines(rules)) + "\n")
    said = trial.stderr.strip().partition("\n")[0]
    return f"a newer nft or kernel: {said}" if trial.returncode else ""


def bring_to(rules: Rules | None, changes: Changes) -> None:
    """What is recorded outlasts a change of the rules."""
    script = _script(rules) if rules else replacing(_TABLE, [])
    is_loaded = has_systemd() and bool(_early_chain())
    if has_systemd() and (not _is_live(script) if rules else is_loaded):
        after = rules.describe() if rules else None
        changes.record_text("the record of callers", "\n" if is_loaded else None, after)
        if not changes.check_mode:
            run("sh", "-e", stdin=script)
    _UNIT.load_at_boot(script if rules else None, changes)


def has_drifted() -> bool:
    return _UNIT.script.exists() and not _is_live(read_text(_UNIT.script))


def read_record(rules: Rules) -> Record | None:
    """Without the callers that `rules` have admitted since. None if there is no record."""
    if not _early_chain():
        return None
    sets = [_elements(f"{_kind(rules)}{family}") for family in FAMILIES]
    served = {
        _caller(each)
        for family in FAMILIES
        for each in (() if rules.is_enforced else _elements(f"{_SERVED}{family}"))
    }
    entries = (
        Entry(
            _caller(each),
            each.get("counter", {}).get("packets", 0),
            DAYS * _DAY - each.get("expires", 0),
            _caller(each) in served,
        )
        for elements in sets
        for each in elements
    )
    admits = rules.gate()
    return Record(
        sorted((each for each in entries if not admits(each.caller)), key=lambda e: -e.calls),
        _CLOCK_DAYS * _DAY - sum(each["expires"] for each in _elements(f"{_kind(rules)}_since")),
        any(len(elements) >= SIZE for elements in sets),
        rules.is_enforced,
    )


def _kind(rules: Rules) -> str:
    return _REFUSED if rules.is_enforced else _UNLISTED


def _elements(name: str) -> list[dict[str, Any]]:
    listing = run("nft", "--json", "--numeric-protocol", "list", "set", *_TABLE.split(), name)
    try:
        sets = (item["set"] for item in json.loads(listing)["nftables"] if "set" in item)
        return [each["elem"] for found in sets for each in found.get("elem", ())]
    except (ValueError, KeyError, TypeError) as error:
        raise NodeError(f"nft listed the record of callers in an unknown form: {error}") from None


def _caller(element: dict[str, Any]) -> Caller:
    address, protocol, port = element["val"]["concat"]
    return Caller(address, int(port), "tcp" if protocol in {6, "tcp"} else "udp")


def _early_chain() -> str:
    return attempt("nft", "list", "chain", *_TABLE.split(), "early").stdout


def _is_live(script: str) -> bool:
    return script[script.rindex("comment ") :].partition("\n")[0] in _early_chain()


def _script(rules: Rules) -> str:
    return with_input("nft -f -", _lines(rules))


def _lines(rules: Rules) -> list[str]:
    lines = [f"add table {_TABLE}"]
    for kind in (_REFUSED, _UNLISTED, _SERVED):
        lines += [
            f"add set {_TABLE} {kind}{family} {{ type ipv{family}_addr . inet_proto . inet_service;"
            f" flags dynamic, timeout; timeout {DAYS}d; size {SIZE}; }}"
            for family in FAMILIES
        ]
    for kind in (_REFUSED, _UNLISTED):
        lines.append(f"add set {_TABLE} {kind}_since {{ type mark; timeout {_CLOCK_DAYS}d; }}")
    lines.append(f"add element {_TABLE} {_kind(rules)}_since {{ 0 }}")
    # Ahead of every filter, and behind them all.
    for chain, priority in (("early", -10), ("late", 90)):
        lines.append(
            f"add chain {_TABLE} {chain} {{ type filter hook input priority {priority}; }}"
        )
    lines.append(f"flush table {_TABLE}")
    lines += [f"add rule {_TABLE} early {each}" for each in _recording(rules, _kind(rules))]
    if not rules.is_enforced:
        lines += [f"add rule {_TABLE} late {each}" for each in _recording(rules, _SERVED)]
    digest = hashlib.sha256("".join(lines).encode()).hexdigest()[:16]
    return [*lines, f'add rule {_TABLE} early accept comment "poolnet-callers {digest}"']


def _recording(rules: Rules, kind: str) -> list[str]:
    lines = ["tcp flags & (syn | ack) != syn accept", 'iifname "lo" accept']
    lines += [
        f"{rule.protocol} dport {rule.ports} {SOURCE[family]} {{ {', '.join(members)} }} accept"
        for rule in rules.rules
        for family in FAMILIES
        if (members := rules.members(rule.peers, family))
    ]
    return lines + [
        f"{protocol} dport {ports} update @{kind}{family}"
        f" {{ {SOURCE[family]} . meta l4proto . {protocol} dport counter }} accept"
        for protocol, ports in rules.guarded
        for family in FAMILIES
    ]
