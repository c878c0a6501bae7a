"""Reads our part of firewalld's configuration, and writes the calls that change it."""

from __future__ import annotations

import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .._node.changes import read_text
from .._node.commands import run
from .backend import with_input

ADMIT, DENY = 'rule priority="-9618"', 'rule priority="-9617"'
SET_PREFIX = "poolnet-"
FOLDER = Path("/etc/firewalld")
RUNTIME, PERMANENT = ("firewall-cmd",), ("firewall-cmd", "--permanent")
OFFLINE = ("firewall-offline-cmd",)  # the only way to edit its rules while it is stopped
# firewalld takes rich rules and live entries one at a time, and each costs more than the last.
FEW = 100
_OUR_SETS = re.compile(rf"{SET_PREFIX}(pool|workers|managers|monitors)[46]")
_FOREIGN_ZONES = re.compile(r"docker|libvirt.*|netavark.*|nm-shared")
_OPTIONS_PER_CALL = 200


class State(NamedTuple):
    rules: set[tuple[str, str]]  # zone, rich rule
    entries: set[tuple[str, str]]  # ipset, member

    def either(self, other: State) -> State:
        return State(self.rules | other.rules, self.entries | other.entries)

    def both(self, other: State) -> State:
        return State(self.rules & other.rules, self.entries & other.entries)

    def shown(self) -> str:
        return "".join(f"{owner}: {item}\n" for owner, item in sorted(self.rules | self.entries))


class View:
    """The runtime or the permanent configuration."""

    def __init__(self, command: tuple[str, ...] = RUNTIME) -> None:
        self.command = command
        questions = [["--get-ipsets"], ["--list-all-zones"]]
        listed, zones, *types = self._ask(
            questions + [["--get-ipset-types"]] * (command == RUNTIME)
        )
        self.sets = {name for name in listed.split() if _OUR_SETS.fullmatch(name)}
        self.set_types = "".join(types).split()
        in_use = set(re.findall(r"^(\S+) \(default", zones, re.MULTILINE))
        if not in_use and command != PERMANENT:  # Before 2.0, the list does not mark it.
            in_use.add(run(*command, "--get-default-zone").strip())
        self.state = State(set(), set())
        zone = ""
        for line in zones.splitlines():
            if line[:1].strip():
                zone = line.split()[0]
            elif found := re.match(r"\s+(interfaces|sources): *(\S.*)", line):
                in_use |= set() if _are_containers(zone, *found.groups()) else {zone}
            elif line.strip().startswith((ADMIT, DENY)):
                self.state.rules.add((zone, line.strip()))
                in_use.add(zone)
        # Those that a packet can arrive in, but for those that other programs manage.
        self.zones = {zone for zone in in_use if not _FOREIGN_ZONES.fullmatch(zone)}
        answers = self._ask([[f"--ipset={name}", "--get-entries"] for name in self.sets])
        for name, members in zip(self.sets, answers):
            self.state.entries.update((name, member) for member in members.split())

    def transition(
        self, certain: State, possible: State, wanted: State, *, in_bulk: bool = True
    ) -> str:
        """Accepts go in first and come out last, so that no peer is shut out on the way."""
        add, remove = wanted.rules - certain.rules, possible.rules - wanted.rules
        # Permanent rules admit nobody until a reload, so they need no order.
        turns = [ADMIT, DENY] if self.command == RUNTIME else ["rule"]
        in_use = {
            name for _zone, rule in wanted.rules for name in re.findall('ipset="(.*?)"', rule)
        }
        going = possible.entries - wanted.entries
        # These go first, since a set takes no entry that overlaps another.
        early = {each for each in going if each[0] in in_use | {n for n, _ in wanted.entries}}
        return (
            self._entry_calls("remove", early, in_bulk=in_bulk)
            + self._entry_calls("add", wanted.entries - certain.entries, in_bulk=in_bulk)
            + "".join(self.rule_calls("add", add, prefix) for prefix in turns)
            + "".join(self.rule_calls("remove", remove, prefix) for prefix in reversed(turns))
            + self._entry_calls("remove", going - early, in_bulk=in_bulk)
        )

    def rule_calls(self, verb: str, rules: set[tuple[str, str]], prefix: str) -> str:
        script = ""
        for zone in sorted({zone for zone, _rule in rules}):
            options = sorted(
                f"--{verb}-rich-rule={rule}"
                for owner, rule in rules
                if owner == zone and rule.startswith(prefix)
            )
            script += _in_batches([*self.command, f"--zone={zone}"], options)
        return script

    def _entry_calls(self, verb: str, entries: set[tuple[str, str]], *, in_bulk: bool) -> str:
        """From a file is quick, but firewalld then empties the live set for a moment."""
        script = ""
        for name in sorted({name for name, _member in entries}):
            command = [*self.command, f"--ipset={name}"]
            members = sorted(member for owner, member in entries if owner == name)
            if self.command == RUNTIME and (len(members) <= FEW or not in_bulk):
                script += _in_batches(command, [f"--{verb}-entry={member}" for member in members])
            else:
                from_file = f"--{verb}-entries-from-file=/dev/stdin"
                script += with_input(shlex.join([*command, from_file]), members)
        return script

    def _ask(self, questions: list[list[str]]) -> list[str]:
        """All at once: most of a call's time is the start of firewall-cmd."""
        with ThreadPoolExecutor() as threads:
            return list(threads.map(lambda options: run(*self.command, *options), questions))


def _are_containers(zone: str, kind: str, values: str) -> bool:
    """Podman puts a network's subnets into the trusted zone for as long as a container runs."""
    if (zone, kind) != ("trusted", "sources"):
        return False
    saved = read_text(FOLDER / "zones/trusted.xml")
    return not any(f'"{each.removeprefix("ipset:")}"' in saved for each in values.split())


def _in_batches(command: list[str], options: list[str]) -> str:
    return "".join(
        shlex.join([*command, *options[start : start + _OPTIONS_PER_CALL]]) + "\n"
        for start in range(0, len(options), _OPTIONS_PER_CALL)
    )
