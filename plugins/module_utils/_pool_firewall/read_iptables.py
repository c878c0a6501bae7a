"""Reads the live rules of the filter table from what iptables-save prints."""

from __future__ import annotations

import ipaddress
import re
from pathlib import Path

from .._node.changes import read_text
from .._node.commands import attempt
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
# The kernel runs these beside nftables, and nft shows nothing of them.
LEGACY_TOOLS = {4: "iptables-legacy", 6: "ip6tables-legacy"}
LEGACY_TABLES = {4: "ip iptables-legacy", 6: "ip6 iptables-legacy"}
_LEGACY_NAMES = {4: Path("/proc/net/ip_tables_names"), 6: Path("/proc/net/ip6_tables_names")}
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


def has_legacy_table(family: int) -> bool:
    """Asking iptables-legacy would load its modules, and make the table."""
    return "filter" in read_text(_LEGACY_NAMES[family]).split()


def is_legacy_by_default() -> bool:
    version = attempt("iptables", "--version")
    return not version.returncode and "nf_tables" not in version.stdout


def default_tables() -> dict[int, str]:
    """Those that the plain command `iptables` works on."""
    return LEGACY_TABLES if is_legacy_by_default() else TABLES


def filter_rows(saved: str) -> list[str]:
    found = re.search(r"^\*filter\n(.*?)^COMMIT", saved, re.MULTILINE | re.DOTALL)
    return found[1].splitlines() if found else []


def read_iptables(saved: str, table: str) -> Ruleset:
    ruleset = Ruleset({}, {})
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
