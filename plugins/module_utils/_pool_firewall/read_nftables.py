"""Reads the live rules from nft's JSON, which libnftables-json(5) describes."""

from __future__ import annotations

import ipaddress
import json
from collections.abc import Iterator
from typing import Any

from .._node.commands import run
from .ruleset import UNKNOWN, Line, Match, Ruleset, Span, Verdict, span_of

Json = Any
COMMENT = "poolnet"  # on our rules in a chain of the site's
_HARMLESS = {"counter", "log"}
_VERDICTS: dict[str, Verdict] = {
    "accept": "accept",
    "drop": "drop",
    "reject": "drop",
    "return": "return",
    "jump": "jump",
    "goto": "goto",
}
_FAMILIES = {"ip": "ipv4", "ip6": "ipv6"}
# Enterprise Linux ends its iptables rules with a REJECT, which nft shows as an extension.
_IPTABLES_REJECT = {"xt": {"type": "target", "name": "REJECT"}}


def read_nftables(table: str = "") -> Ruleset:
    """One table with the members of its sets, or all tables without, as those can be huge."""
    what = ("list", "table", *table.split()) if table else ("--terse", "list", "ruleset")
    items = json.loads(run("nft", "--json", *what))["nftables"]
    named = (item["set"] for item in items if table and "set" in item)
    sets = {f"@{each['name']}": each.get("elem", []) for each in named}
    ruleset = Ruleset({}, {})
    for chain in (item["chain"] for item in items if "chain" in item):
        name = f"{chain['family']} {chain['table']} {chain['name']}"
        ruleset.chains[name] = []
        if chain.get("hook") == "input" and chain["family"] in {"ip", "ip6", "inet"}:
            ruleset.inputs[name] = chain["policy"]
    for rule in (item["rule"] for item in items if "rule" in item):
        owner = f"{rule['family']} {rule['table']}"
        ruleset.chains[f"{owner} {rule['chain']}"] += (
            line._replace(is_ours=rule.get("comment") == COMMENT)
            for line in _lines(rule["expr"], [], owner, sets)
        )
    return ruleset


def _lines(statements: Json, matches: list[Match], table: str, sets: Json) -> Iterator[Line]:
    """A line for each verdict of a rule: a verdict map has several."""
    for statement in statements:
        ((kind, detail),) = statement.items()
        if statement == _IPTABLES_REJECT:
            kind = "reject"
        if kind in _VERDICTS:
            target = f"{table} {detail['target']}" if kind in {"jump", "goto"} else ""
            yield Line(matches, _VERDICTS[kind], target)
        elif kind == "vmap" and isinstance(detail["data"], dict):
            for key, verdict in detail["data"]["set"]:
                match = _matches({"op": "==", "left": detail["key"], "right": key}, sets)
                yield from _lines([verdict], matches + match, table, sets)
        elif kind in {"vmap", "queue", "synproxy"}:
            yield Line([*matches, UNKNOWN], "drop")
        elif kind not in _HARMLESS:
            matches = matches + (_matches(detail, sets) if kind == "match" else [UNKNOWN])


def _matches(match: Json, sets: Json) -> list[Match]:
    left, right, negated = match["left"], match["right"], match["op"] == "!="
    if isinstance(right, str) and right.startswith("@"):
        right = sets.get(right)
    subject = next(iter(left.values())) if isinstance(left, dict) else None
    if match["op"] not in {"==", "!=", "in"} or right is None or not isinstance(subject, dict):
        return [UNKNOWN]
    values = right.get("set", right) if isinstance(right, dict) else right
    values = values if isinstance(values, list) else [values]
    field = str(subject.get("field") or subject.get("key"))
    if left == {"meta": {"key": "protocol"}}:
        field, values = "nfproto", [_FAMILIES.get(str(value), value) for value in values]
    # `tcp dport 22` tests the protocol as well, and `ip saddr` the family.
    header, implied = subject.get("protocol", "th"), []
    if header in _FAMILIES:
        implied = [Match("header", [_FAMILIES[header]])]
    elif header not in {"th", "ether"}:
        implied = [Match("protocol", [header])]
    try:
        return [*implied, _match(field, values)._replace(negated=negated)]
    except (ValueError, KeyError, TypeError):
        return [*implied, UNKNOWN]


def _match(field: str, values: list[Json]) -> Match:
    if field in {"dport", "saddr"}:
        return Match("port" if field == "dport" else "source", spans=list(map(_span, values)))
    if not all(isinstance(value, str) for value in values):
        return UNKNOWN
    return {
        "state": Match("state", values),
        "status": Match("state", values),  # such as dnat: a plain new connection has none
        "iif": Match("interface", values),
        "iifname": Match("interface", values),
        "nfproto": Match("family", values),
        **dict.fromkeys(("l4proto", "protocol", "nexthdr"), Match("protocol", values)),
    }[field]


def _span(value: Json) -> Span:
    if isinstance(value, int):
        return value, value
    if isinstance(value, str):
        return span_of(ipaddress.ip_network(value))
    if "elem" in value:
        return _span(value["elem"]["val"])
    if "prefix" in value:
        return _span("{addr}/{len}".format(**value["prefix"]))
    first, last = value["range"]
    return _span(first)[0], _span(last)[1]
