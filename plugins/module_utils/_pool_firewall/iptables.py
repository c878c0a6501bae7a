"""iptables: chains of our own, reached by one jump.

No ipset: a site that saved its rules with ours among them could not load any of them at boot,
when the set is not yet there.
"""

from __future__ import annotations

from .._node.changes import Changes
from .._node.commands import attempt, is_installed
from .._ports import Ports
from .backend import Backend, with_input
from .boot_unit import FIREWALL_UNIT
from .read_iptables import TOOLS, families, read_iptables
from .rules import Rules
from .ruleset import Ruleset


class Iptables(Backend):
    name = "iptables"
    own_tables = ("ip filter", "ip6 filter")

    @property
    def chain(self) -> str:
        return f"poolnet-{self.name}"

    def parents(self) -> dict[int, str]:
        """For each address family in use, the chain that jumps to ours."""
        return dict.fromkeys(families(), "INPUT")

    def is_installed(self) -> bool:
        return is_installed("iptables")

    def is_active(self) -> bool:
        rows = (
            row
            for tool in TOOLS.values()
            for row in attempt(tool, "-w", "-S", "INPUT").stdout.splitlines()
        )
        # ufw leaves jumps to empty chains behind when it is turned off.
        return any(
            row != "-P INPUT ACCEPT" and not any(mark in row for mark in ("poolnet-", "-j ufw"))
            for row in rows
        )

    def is_usable(self) -> bool:
        return self.is_installed()

    def script(self, rules: Rules | None, leaving: Rules | None) -> str:
        script = ""
        stale = [name for name in (leaving.sets if leaving else ()) if name not in _sets(rules)]
        for family, parent in self.parents().items():
            tool, jump = f"{TOOLS[family]} -w", f"{parent} -j {self.chain}"
            restore = f"{TOOLS[family]}-restore -w --noflush"
            unwanted = [f"{self.chain}-{name}" for name in stale]
            if rules:
                script += with_input(restore, ["*filter", *self.lines(rules, family), "COMMIT"])
                script += f"{tool} -C {jump} 2> /dev/null || {tool} -I {jump}\n"
            else:
                script += f"while {tool} -D {jump} 2> /dev/null; do :; done\n"
                unwanted.insert(0, self.chain)
            if unwanted:
                emptied = [f":{chain} - [0:0]" for chain in unwanted]
                deleted = [f"-X {chain}" for chain in unwanted]
                script += with_input(restore, ["*filter", *emptied, *deleted, "COMMIT"])
        return script

    def lines(self, rules: Rules, family: int) -> list[str]:
        """Our chains, for iptables-restore. Declaring a chain empties it."""
        lines = [
            f":{self.chain} - [0:0]",
            *(f":{self.chain}-{name} - [0:0]" for name in rules.sets),
        ]
        for name in rules.sets:
            members = rules.merged(name, family)
            lines += [f"-A {self.chain}-{name} -s {member} -j ACCEPT" for member in members]
        targets = [(*rule[:2], f"{self.chain}-{rule.peers}") for rule in rules.rules]
        for protocol, ports in rules.guarded:
            reset = " --reject-with tcp-reset" if protocol == "tcp" else ""
            targets.append(
                (protocol, ports, "DROP" if rules.action == "drop" else f"REJECT{reset}")
            )
        lines.append(f"-A {self.chain} -i lo -j RETURN")
        for protocol, ports, target in targets:
            # Only a connection's first packet: open ones go on, and never walk the list of peers.
            match = f"--dport {ports.low}:{ports.high}" + (" --syn" if protocol == "tcp" else "")
            lines.append(f"-A {self.chain} -p {protocol} -m {protocol} {match} -j {target}")
        return lines

    def observe(self, rules: Rules) -> str:  # noqa: ARG002
        listings = (attempt(TOOLS[family], "-w", "-S").stdout for family in self.parents())
        return "\n".join(row for rows in listings for row in rows.splitlines() if self.chain in row)

    def persist(self, rules: Rules | None, changes: Changes) -> None:
        FIREWALL_UNIT.load_at_boot(rules and self.script(rules, None), changes)

    def ruleset(self, rules: Rules) -> Ruleset:  # noqa: ARG002
        return read_iptables(self.chain)

    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        tool = TOOLS[6 if chain.startswith("ip6 ") else 4]
        return f"{tool} -I INPUT -p {protocol} --dport {str(ports).replace('-', ':')} -j ACCEPT"


def _sets(rules: Rules | None) -> list[str]:
    return list(rules.sets) if rules else []
