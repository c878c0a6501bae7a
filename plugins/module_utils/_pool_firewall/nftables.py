"""nftables: a table of our own, replaced in one transaction."""

from __future__ import annotations

import re

from .._node.changes import Changes
from .._node.commands import attempt, is_installed
from .._node.systemd import is_running
from .._ports import Ports
from .backend import Backend, refusal_in, with_input
from .boot_unit import FIREWALL_UNIT
from .read_nftables import COMMENT
from .rules import FAMILIES, Rules
from .ruleset import families_of

_TABLE = "inet poolnet"
_TAG = f'comment "{COMMENT}"'
SOURCE = {4: "ip saddr", 6: "ip6 saddr"}


class Nftables(Backend):
    name = "nftables"
    storage = "unit"

    def is_installed(self) -> bool:
        return is_installed("nft")

    def is_active(self) -> bool:
        return is_running("nftables.service")

    def is_usable(self) -> bool:
        return self.is_installed()

    def is_loaded(self) -> bool:
        return bool(list_table(_TABLE) or _tagged())

    def live_refusal(self) -> str:
        return refusal_in(list_table(_TABLE))

    def is_stored(self) -> bool:
        return FIREWALL_UNIT.is_installed()

    def script(self, rules: Rules | None) -> str:
        return _loading(rules, list(_tagged()))

    def undoing(self, rules: Rules | None) -> str:
        inserts: dict[str, list[str]] = {chain: [] for chain in rules.chains} if rules else {}
        inserts |= {chain: lines[::-1] for chain, lines in _tagged().items()}
        return replacing(_TABLE, list_table(_TABLE).splitlines()) + _swapping(inserts)

    def listing(self, rules: Rules) -> str:
        listing = list_table(_TABLE)
        for chain in rules.chains:
            theirs = attempt("nft", "--stateless", "list", "chain", *chain.split()).stdout
            listing += "".join(line for line in theirs.splitlines() if _TAG in line)
        return listing

    def persist(self, rules: Rules | None, changes: Changes) -> None:
        FIREWALL_UNIT.load_at_boot(rules and _loading(rules, []), changes)

    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        return f"nft insert rule {chain} {protocol} dport {ports} accept"


def is_plain_name(chain: str) -> bool:
    """Whether it can go into a script as it is."""
    return bool(re.fullmatch(r"\w+ \w[\w.-]* \w[\w.-]*", chain, re.ASCII))


def list_table(table: str) -> str:
    return attempt("nft", "--stateless", "list", "table", *table.split()).stdout


def replacing(table: str, lines: list[str]) -> str:
    """Shell that swaps a table for these lines, or with none deletes it."""
    return with_input("nft -f -", [f"table {table}", f"delete table {table}", *lines])


def _loading(rules: Rules | None, stale_chains: list[str]) -> str:
    inserts: dict[str, list[str]] = {chain: [] for chain in stale_chains}
    inserts |= {chain: _accepts(rules, chain) for chain in rules.chains} if rules else {}
    return replacing(_TABLE, table_lines(_TABLE, rules) if rules else []) + _swapping(inserts)


def _swapping(inserts: dict[str, list[str]]) -> str:
    """Rules can be deleted only by handle, so look those up and swap them in one go."""
    script = ""
    for chain, lines in inserts.items():
        delete = f"s/.*{_TAG} # handle /delete rule {chain} handle /p"
        script += "{\n"
        script += f"nft -a list chain {chain} | sed -n '{delete}'\n"
        script += with_input("cat", [f"insert rule {chain} {line}" for line in lines])
        script += "} | nft -f -\n"
    return script


def _tagged() -> dict[str, list[str]]:
    """Our live rules in the site's chains."""
    found: dict[str, list[str]] = {}
    table = chain = ""
    for line in attempt("nft", "--terse", "--stateless", "list", "ruleset").stdout.splitlines():
        if line.startswith("table "):
            table = " ".join(line.split()[1:3])
        elif line.startswith("\tchain "):
            chain = f"{table} {line.split()[1]}"
        elif line.endswith(_TAG) and is_plain_name(chain):
            found.setdefault(chain, []).append(line.strip())
    return found


def table_lines(table: str, rules: Rules) -> list[str]:
    lines = [f"table {table} {{"]
    for name in rules.sets:
        for family in FAMILIES:
            members = ", ".join(rules.members(name, family))
            elements = f" elements = {{ {members} }};" if members else ""
            lines.append(
                f"  set {name}{family} {{ type ipv{family}_addr; flags interval;{elements} }}"
            )
    lines += ["  chain input {", "    type filter hook input priority -5; policy accept;"]
    lines.append('    iifname "lo" accept')
    lines += [
        f"    {rule.protocol} dport {rule.ports} {SOURCE[family]} @{rule.peers}{family} accept"
        for rule in rules.rules
        for family in FAMILIES
    ]
    for protocol, ports in rules.closed:
        # Only a connection's first packet: open ones go on, and conntrack need not be loaded.
        new = " tcp flags & (syn | ack) == syn" if protocol == "tcp" else ""
        reset = " with tcp reset" if protocol == "tcp" and rules.action == "reject" else ""
        lines.append(f"    {protocol} dport {ports}{new} counter {rules.action}{reset}")
    return [*lines, "  }", "}"]


def _accepts(rules: Rules, chain: str) -> list[str]:
    return [
        f"{rule.protocol} dport {rule.ports}"
        f" {SOURCE[family]} {{ {', '.join(members)} }} accept {_TAG}"
        for rule in rules.rules
        for family in families_of(chain)
        if (members := rules.members(rule.peers, family))
    ]
