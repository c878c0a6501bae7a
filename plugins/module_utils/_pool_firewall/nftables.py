"""nftables: a table of our own, replaced in one transaction."""

from __future__ import annotations

from .._node.changes import Changes
from .._node.commands import attempt, is_installed
from .._node.systemd import is_running
from .._ports import Ports
from .backend import Backend, with_input
from .boot_unit import FIREWALL_UNIT
from .read_nftables import COMMENT, read_nftables
from .rules import FAMILIES, Rules
from .ruleset import Ruleset

_TABLE = "inet poolnet"
_TAG = f'comment "{COMMENT}"'
_SOURCE = {4: "ip saddr", 6: "ip6 saddr"}
_CHAIN_FAMILIES = {"inet": FAMILIES, "ip": (4,), "ip6": (6,)}


class Nftables(Backend):
    name = "nftables"
    own_tables = (_TABLE,)

    def is_installed(self) -> bool:
        return is_installed("nft")

    def is_active(self) -> bool:
        return is_running("nftables.service")

    def is_usable(self) -> bool:
        return self.is_installed()

    def script(self, rules: Rules | None, leaving: Rules | None) -> str:
        chains = dict.fromkeys(each.chain for each in (rules, leaving) if each and each.chain)
        lines = [f"table {_TABLE}", f"delete table {_TABLE}", *(_table(rules) if rules else ())]
        script = with_input("nft -f -", lines)
        for chain in chains:
            # Rules can be deleted only by handle, so look those up and swap them in one go.
            delete = f"s/.*{_TAG} # handle /delete rule {chain} handle /p"
            inserts = _accepts(rules) if rules and rules.chain == chain else []
            script += "{\n"
            script += f"nft -a list chain {chain} | sed -n '{delete}'\n"
            script += with_input("cat", inserts) + "} | nft -f -\n"
        return script

    def observe(self, rules: Rules) -> str:
        listing = attempt("nft", "--stateless", "list", "table", *_TABLE.split()).stdout
        if rules.chain:
            theirs = attempt("nft", "--stateless", "list", "chain", *rules.chain.split()).stdout
            listing += "".join(line for line in theirs.splitlines() if _TAG in line)
        return listing

    def persist(self, rules: Rules | None, changes: Changes) -> None:
        FIREWALL_UNIT.load_at_boot(rules and self.script(rules, None), changes)

    def ruleset(self, rules: Rules) -> Ruleset:
        # Our own table only ever closes a port.
        return read_nftables(rules.chain.rpartition(" ")[0]) if rules.chain else Ruleset({}, {})

    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        return f"nft insert rule {chain} {protocol} dport {ports} accept"


def _table(rules: Rules) -> list[str]:
    lines = [f"table {_TABLE} {{"]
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
        f"    {rule.protocol} dport {rule.ports} {_SOURCE[family]} @{rule.peers}{family} accept"
        for rule in rules.rules
        for family in FAMILIES
    ]
    for protocol, ports in rules.guarded:
        # Only a connection's first packet: open ones go on, and conntrack need not be loaded.
        new = " tcp flags & (syn | ack) == syn" if protocol == "tcp" else ""
        reset = " with tcp reset" if protocol == "tcp" and rules.action == "reject" else ""
        lines.append(f"    {protocol} dport {ports}{new} counter {rules.action}{reset}")
    return [*lines, "  }", "}"]


def _accepts(rules: Rules) -> list[str]:
    return [
        f"insert rule {rules.chain} {rule.protocol} dport {rule.ports}"
        f" {_SOURCE[family]} {{ {', '.join(members)} }} accept {_TAG}"
        for rule in rules.rules
        for family in _CHAIN_FAMILIES[rules.chain.split()[0]]
        if (members := rules.members(rule.peers, family))
    ]
