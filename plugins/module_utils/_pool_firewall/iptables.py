"""iptables: chains of our own, reached by one jump.

No ipset: a site that saved its rules with ours among them could not load any of them at boot,
when the set is not yet there.
"""

from __future__ import annotations

import shlex
from typing import NamedTuple

from .._node.changes import Changes
from .._node.commands import attempt, is_installed
from .._ports import Ports
from .backend import Backend, refusal_in, with_input
from .boot_unit import FIREWALL_UNIT
from .read_iptables import CHAIN_PREFIX, TOOLS, default_tables, families, filter_rows
from .rules import Rules


class _Chains(NamedTuple):
    """Ours, in one address family."""

    lines: list[str]  # for iptables-restore
    parents: list[str]  # the site's chains that jump to them

    @property
    def names(self) -> list[str]:
        return [line[1:].split()[0] for line in self.lines if line.startswith(":")]


_NONE = _Chains([], [])


class Iptables(Backend):
    name = "iptables"
    storage = "unit"
    tools = TOOLS

    @property
    def chain(self) -> str:
        return f"{CHAIN_PREFIX}{self.name}"

    def parents(self) -> dict[int, str]:
        """For each address family in use, the chain that jumps to ours."""
        return dict.fromkeys(families(), "INPUT")

    def is_installed(self) -> bool:
        return is_installed(self.tools[4])

    def is_active(self) -> bool:
        rows = (
            row
            for family in self.parents()
            for row in attempt(self.tools[family], "-w", "-S", "INPUT").stdout.splitlines()
        )
        # ufw leaves jumps to empty chains behind when it is turned off.
        return any(
            row != "-P INPUT ACCEPT" and not any(mark in row for mark in ("poolnet-", "-j ufw"))
            for row in rows
        )

    def is_usable(self) -> bool:
        return self.is_installed()

    def own_tables(self) -> tuple[str, ...]:
        return tuple(default_tables().values())

    def is_loaded(self) -> bool:
        return any(each.lines for each in self._live().values())

    def live_refusal(self) -> str:
        return refusal_in("\n".join(line for each in self._live().values() for line in each.lines))

    def is_stored(self) -> bool:
        return FIREWALL_UNIT.is_installed()

    def script(self, rules: Rules | None) -> str:
        return self._replacing(self._live(), self._wanted(rules))

    def undoing(self, rules: Rules | None) -> str:
        return self._replacing(self._wanted(rules), self._live())

    def _wanted(self, rules: Rules | None) -> dict[int, _Chains]:
        if rules is None:
            return {}
        return {f: _Chains(self.lines(rules, f), [parent]) for f, parent in self.parents().items()}

    def _live(self) -> dict[int, _Chains]:
        live = {}
        for family in families():
            rows = filter_rows(attempt(f"{self.tools[family]}-save").stdout)
            ours = [row for row in rows if row.startswith((f":{self.chain}", f"-A {self.chain}"))]
            jumps = (row.split() for row in rows if row.endswith(f" -j {self.chain}"))
            live[family] = _Chains(ours, [words[1] for words in jumps])
        return live

    def _replacing(self, before: dict[int, _Chains], after: dict[int, _Chains]) -> str:
        script = ""
        for family in sorted({*before, *after}):
            old, new = before.get(family, _NONE), after.get(family, _NONE)
            tool, restore = f"{self.tools[family]} -w", f"{self.tools[family]}-restore -w --noflush"
            if new.lines:
                script += with_input(restore, ["*filter", *new.lines, "COMMIT"])
            for parent in dict.fromkeys([*new.parents, *old.parents]):
                jump = shlex.join([parent, "-j", self.chain])
                script += (
                    f"{tool} -C {jump} 2> /dev/null || {tool} -I {jump}\n"
                    if parent in new.parents
                    else f"while {tool} -D {jump} 2> /dev/null; do :; done\n"
                )
            if unwanted := [name for name in old.names if name not in new.names]:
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
        for protocol, ports in rules.closed:
            reset = " --reject-with tcp-reset" if protocol == "tcp" else ""
            targets.append(
                (protocol, ports, "DROP" if rules.action == "drop" else f"REJECT{reset}")
            )
        lines.append(f"-A {self.chain} -i lo -j RETURN")
        # The site may close a port to every packet, and not just to new connections.
        lines += [
            f"-A {self.chain} -p tcp -m tcp --dport {low}:{high} --tcp-flags SYN NONE -j ACCEPT"
            for protocol, (low, high) in rules.guarded
            if protocol == "tcp"
        ]
        for protocol, ports, target in targets:
            # Only a connection's first packet: open ones go on, and never walk the list of peers.
            match = f"--dport {ports.low}:{ports.high}" + (" --syn" if protocol == "tcp" else "")
            lines.append(f"-A {self.chain} -p {protocol} -m {protocol} {match} -j {target}")
        return lines

    def listing(self, rules: Rules) -> str:  # noqa: ARG002
        listings = (attempt(self.tools[family], "-w", "-S").stdout for family in self.parents())
        return "\n".join(row for rows in listings for row in rows.splitlines() if self.chain in row)

    def persist(self, rules: Rules | None, changes: Changes) -> None:
        FIREWALL_UNIT.load_at_boot(rules and self._replacing({}, self._wanted(rules)), changes)

    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        tool = self.tools[6 if chain.startswith("ip6 ") else 4]
        return f"{tool} -I INPUT -p {protocol} --dport {str(ports).replace('-', ':')} -j ACCEPT"
