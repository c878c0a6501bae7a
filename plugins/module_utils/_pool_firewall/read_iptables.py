"""Reads the live rules of the filter table from `iptables -S`."""

from __future__ import annotations

import ipaddress
import re
from pathlib import Path

from .._node.commands import run
from .._ports import Ports
from .ruleset import UNKNOWN, Line, Match, Ruleset, Verdict, span_of

TOOLS = {4: "iptables", 6: "ip6tables"}
_TABLES = {4: "ip filter", 6: "ip6 filter"}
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


def read_iptables(our_chain: str = "") -> Ruleset:
    ruleset = Ruleset({}, {})
    for family in families():
        table = _TABLES[family]
        for row in run(TOOLS[family], "-w", "-S").splitlines():
            words = row.split()
            if words[:2] == ["-P", "INPUT"]:
                ruleset.inputs[f"{table} INPUT"] = words[2].lower()
            if words[0] in {"-P", "-N"}:  # All chains are listed ahead of the rules.
                ruleset.chains[f"{table} {words[1]}"] = []
            elif (rule := _RULE.match(_COMMENT.sub("", row))) and rule[4] not in _HARMLESS:
                chain, options, kind, target = rule.groups()
                matches = [
                    _match(option, value.strip())._replace(negated=bool(negated))
                    for negated, option, value in _OPTION.findall(options)
                    if option != "-m" or value.strip() not in _PLAIN_MODULES
                ]
                if f"{table} {target}" in ruleset.chains:
                    verdict: Verdict = "jump" if kind == "j" else "goto"
                    line = Line(matches, verdict, f"{table} {target}", target == our_chain)
                elif target in _VERDICTS:
                    line = Line(matches, _VERDICTS[target])
                else:
                    line = Line([*matches, UNKNOWN], "drop")
                ruleset.chains[f"{table} {chain}"].append(line)
    return ruleset


def _match(option: str, value: str) -> Match:
    names = value.lower().split(",")
    try:
        if option == "-s":
            return Match("source", spans=[span_of(ipaddress.ip_network(value))])
        if option in {"--dport", "--dports"}:
            return Match("port", spans=list(map(Ports.parse, names)))
    except ValueError:
        return UNKNOWN
    mask, _space, flags = value.partition(" ")
    return {
        "-p": Match("protocol", names),
        "-i": Match("interface", [re.sub(r"\+$", "*", value)]),
        "--state": Match("state", names),
        "--ctstate": Match("state", names),
        "--tcp-flags": _known(holds=flags == ("SYN" if "SYN" in mask else "NONE")),
        "--dst-type": _known(holds="local" in names),
        "--rt-type": _known(holds=False),  # A peer sends no IPv6 routing header.
    }.get(option, UNKNOWN)


def _known(*, holds: bool) -> Match:
    """A condition that has the same answer for every new connection to this host."""
    return Match("state", ["new"] if holds else [])
