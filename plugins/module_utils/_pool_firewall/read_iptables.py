"""Reads the live rules of the filter table from what iptables-save prints."""

from __future__ import annotations

import ipaddress
import re
from pathlib import Path

from .._ports import Ports
from .ruleset import (
    UNKNOWN,
    Line,
    Match,
    Ruleset,
    Verdict,
    either_verdict,
    known,
    span_of,
    spans_match,
)

TOOLS = {4: "iptables", 6: "ip6tables"}
TABLES = {4: "ip filter", 6: "ip6 filter"}
CHAIN_PREFIX = "poolnet-"
_VERDICTS: dict[str, Verdict] = {
    "ACCEPT": "accept",
    "DROP": "drop",
    "REJECT": "drop",
    "RETURN": "return",
}
_HARMLESS = {"AUDIT", "CONNMARK", "LOG", "MARK", "NFLOG", "SET", "TCPMSS"}
# These test nothing but their options.
_PLAIN_MODULES = {"addrtype", "conntrack", "multiport", "rt", "state", "tcp", "udp"}
_COMMENT = re.compile(r' -m comment --comment ("(?:\\.|[^"\\])*"|\S+)')
_RULE = re.compile(r"-A (\S+)(.*?) -([jg]) (\S+)")
_OPTION = re.compile(r"(! )?(-\S+)((?: [^-! ]\S*)*)")


def families() -> list[int]:
    return [4, 6] if Path("/proc/net/if_inet6").exists() else [4]


def filter_rows(saved: str) -> list[str]:
    found = re.search(r"^\*filter\n(.*?)^COMMIT", saved, re.MULTILINE | re.DOTALL)
    return found[1].splitlines() if found else []


def read_iptables(saved: str, family: int) -> Ruleset:
    ruleset, table = Ruleset({}, {}), TABLES[family]
    for row in filter_rows(saved):
        if row.startswith(":"):  # All chains are listed ahead of the rules.
            chain, policy = row[1:].split()[:2]
            ruleset.chains[f"{table} {chain}"] = []
            if chain == "INPUT":
                ruleset.inputs[f"{table} INPUT"] = policy.lower()
        elif (rule := _RULE.match(_COMMENT.sub("", row))) and rule[4] not in _HARMLESS:
            chain, options, kind, target = rule.groups()
            if chain.startswith(CHAIN_PREFIX):
                continue
            matches = [
                _match(option, value.strip())._replace(negated=bool(negated))
                for negated, option, value in _OPTION.findall(options)
                if option != "-m" or value.strip() not in _PLAIN_MODULES
            ]
            lines = ruleset.chains[f"{table} {chain}"]
            if f"{table} {target}" in ruleset.chains:
                verdict: Verdict = "jump" if kind == "j" else "goto"
                is_ours = target.startswith(CHAIN_PREFIX)
                lines.append(Line(matches, verdict, f"{table} {target}", is_ours))
            elif target in _VERDICTS:
                lines.append(Line(matches, _VERDICTS[target]))
            else:
                lines += either_verdict(matches)
    return ruleset


def _match(option: str, value: str) -> Match:
    names = value.lower().split(",")
    try:
        if option == "-s":
            return spans_match("source", [span_of(ipaddress.ip_network(value))])
        if option in {"--dport", "--dports"}:
            return spans_match("port", map(Ports.parse, names))
    except ValueError:
        return UNKNOWN
    mask, _space, flags = value.partition(" ")
    return {
        "-p": Match("protocol", names),
        "-i": Match("interface", [re.sub(r"\+$", "*", value)]),
        "--state": Match("state", names),
        "--ctstate": Match("state", names),
        "--tcp-flags": known(holds=flags == ("SYN" if "SYN" in mask else "NONE")),
        "--dst-type": known(holds="local" in names),
        "--rt-type": known(holds=False),  # A peer sends no IPv6 routing header.
    }.get(option, UNKNOWN)
