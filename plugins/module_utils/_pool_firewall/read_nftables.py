"""Reads the live rules from nft's JSON, which libnftables-json(5) describes."""

from __future__ import annotations

import functools
import ipaddress
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from .._node.commands import attempt, run
from .ruleset import (
    UNKNOWN,
    Line,
    Match,
    Ruleset,
    Span,
    Verdict,
    either_verdict,
    known,
    span_of,
    spans_match,
)

Json = Any
Members = Callable[[str], Json]  # of a named set or map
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
_OUR_TABLES = "poolnet"  # how their names begin


def read_nftables() -> Ruleset:
    items = json.loads(run("nft", "--json", "--terse", "list", "ruleset"))["nftables"]
    ruleset, rules = Ruleset({}, {}), {}
    for chain in (item["chain"] for item in items if "chain" in item):
        name = f"{chain['family']} {chain['table']} {chain['name']}"
        ruleset.chains[name], rules[name] = [], list[Json]()
        is_input = chain.get("hook") == "input" and chain["family"] in {"ip", "ip6", "inet"}
        if is_input and not chain["table"].startswith(_OUR_TABLES):
            ruleset.inputs[name] = chain["policy"]
    for rule in (item["rule"] for item in items if "rule" in item):
        rules.get(f"{rule['family']} {rule['table']} {rule['chain']}", []).append(rule)
    list_members = functools.cache(_list_members)
    # Sets can be huge, so only those are listed that an incoming packet meets.
    pending = list(ruleset.inputs)
    while pending:
        name = pending.pop()
        for rule in rules.pop(name, ()):
            table = f"{rule['family']} {rule['table']}"
            for line in _lines(rule["expr"], [], table, functools.partial(list_members, table)):
                is_lost = line.target and line.target not in ruleset.chains
                ruleset.chains[name] += (
                    each._replace(is_ours=rule.get("comment") == COMMENT)
                    for each in (either_verdict(line.matches) if is_lost else [line])
                )
                pending += [line.target] if line.target else []
    return ruleset


def _list_members(table: str, reference: str) -> Json:
    for kind in ("set", "map"):
        listed = attempt("nft", "--json", "list", kind, *table.split(), reference[1:])
        for item in json.loads(listed.stdout)["nftables"] if not listed.returncode else ():
            if found := item.get("set") or item.get("map"):
                is_changing = {"dynamic", "timeout"} & set(found.get("flags", ()))
                return None if is_changing else {"set": found.get("elem", [])}
    return None


def _lines(statements: Json, matches: list[Match], table: str, members: Members) -> Iterator[Line]:
    """A line for each verdict of a rule: a verdict map has several."""
    for statement in statements:
        # What nft cannot put into JSON, such as a jump to a nameless chain, it gives as text.
        kind, detail = next(iter(statement.items())) if isinstance(statement, dict) else ("xt", {})
        if kind in _VERDICTS:
            target = f"{table} {detail['target']}" if kind in {"jump", "goto"} else ""
            yield Line(matches, _VERDICTS[kind], target)
        elif kind == "vmap" and (entries := _resolved(detail["data"], members)):
            for key, verdict in entries["set"]:
                match = _matches({"op": "==", "left": detail["key"], "right": key}, members)
                yield from _lines([verdict], matches + match, table, members)
        elif kind in {"vmap", "queue", "synproxy", "xt"}:
            yield from either_verdict(matches)
            matches = [*matches, UNKNOWN]
        elif kind not in _HARMLESS:
            matches = matches + (_matches(detail, members) if kind == "match" else [UNKNOWN])


def _resolved(value: Json, members: Members) -> Json:
    return members(value) if isinstance(value, str) and value.startswith("@") else value


def _matches(match: Json, members: Members) -> list[Match]:
    left, right, negated = match["left"], _resolved(match["right"], members), match["op"] == "!="
    if (flags := _flags_match(left, match["op"], right)) is not None:
        return [Match("protocol", ["tcp"]), known(holds=flags)]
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


def _flags_match(left: Json, operator: str, right: Json) -> bool | None:
    """Whether a test of TCP's flags holds for a SYN. None for any other test."""
    subject, mask = left["&"] if isinstance(left, dict) and "&" in left else (left, "syn")
    if subject != {"payload": {"protocol": "tcp", "field": "flags"}} or "set" in _words(right):
        return None
    seen, named = _words(mask) & {"syn"}, _words(right)
    return {"==": seen == named, "!=": seen != named, "in": bool(seen & named)}.get(operator)


def _words(value: Json) -> set[str]:
    """Versions of nft write `syn | ack` in different ways."""
    return set(re.findall("[a-z]+", json.dumps(value)))


def _match(field: str, values: list[Json]) -> Match:
    if field in {"dport", "saddr"}:
        return spans_match("port" if field == "dport" else "source", map(_span, values))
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
