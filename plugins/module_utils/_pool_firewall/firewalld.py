"""firewalld: rich rules at two priorities of our own, and ipsets.

We never reload it, since that drops the site's runtime rules. A new ipset takes effect only at a
reload, so until the site's next one the runtime rules name the peers one by one.
"""

from __future__ import annotations

import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .._node.changes import Changes, read_text
from .._node.commands import is_installed, run
from .._node.systemd import is_enabled, is_running
from .._ports import Ports
from .backend import Backend, with_input
from .read_iptables import read_iptables
from .read_nftables import read_nftables
from .rules import FAMILIES, Rules
from .ruleset import Line, Ruleset

_ADMIT, _DENY = 'rule priority="-9618"', 'rule priority="-9617"'
_SET_PREFIX = "poolnet-"
_OUR_SETS = re.compile(rf"{_SET_PREFIX}(pool|workers|managers)[46]")
_SETTINGS = Path("/etc/firewalld/firewalld.conf")
# Where firewalld puts a zone's rich rules of negative priority.
_EARLY_CHAIN = re.compile(r".* (?:filter_)?IN_(\S+)_pre")
_FOREIGN_ZONES = re.compile(r"docker|libvirt.*|nm-shared")
_OPTIONS_PER_CALL = 200
_RUNTIME, _PERMANENT = ("firewall-cmd",), ("firewall-cmd", "--permanent")
_OFFLINE = ("firewall-offline-cmd",)  # the only way to edit its rules while it is stopped


class _State(NamedTuple):
    rules: set[tuple[str, str]]  # zone, rich rule
    entries: set[tuple[str, str]]  # ipset, member


class _View:
    """The runtime or the permanent configuration."""

    def __init__(self, command: tuple[str, ...] = _RUNTIME) -> None:
        self.command = command
        listed, zones = self._ask([["--get-ipsets"], ["--list-all-zones"]])
        self.sets = {name for name in listed.split() if _OUR_SETS.fullmatch(name)}
        self.zones = set(re.findall(r"^(\S+) \(default", zones, re.MULTILINE))
        if not self.zones and command != _PERMANENT:  # Before 2.0, the list does not mark it.
            self.zones.add(run(*command, "--get-default-zone").strip())
        self.state = _State(set(), set())
        zone = ""
        for line in zones.splitlines():
            if line[:1].strip():
                zone = line.split()[0]
            elif re.match(r"\s+(interfaces|sources): *\S", line):
                self.zones.add(zone)
            elif line.strip().startswith((_ADMIT, _DENY)):
                self.state.rules.add((zone, line.strip()))
        answers = self._ask([[f"--ipset={name}", "--get-entries"] for name in self.sets])
        for name, members in zip(self.sets, answers):
            self.state.entries.update((name, member) for member in members.split())

    def _ask(self, questions: list[list[str]]) -> list[str]:
        """All at once: most of a call's time is the start of firewall-cmd."""
        with ThreadPoolExecutor() as threads:
            return list(threads.map(lambda options: run(*self.command, *options), questions))


class Firewalld(Backend):
    name = "firewalld"
    own_tables = ("inet firewalld", "ip filter", "ip6 filter")
    _last_seen: _View | None = None  # Both scripts are made before either changes anything.

    def is_installed(self) -> bool:
        return is_installed("firewall-cmd")

    def is_active(self) -> bool:
        return is_running("firewalld.service")

    def starts_at_boot(self) -> bool:
        return is_enabled("firewalld.service")

    def script(self, rules: Rules | None, leaving: Rules | None) -> str:
        view = self._last_seen = self._last_seen or _View()
        zones = _zones(view)
        wanted, other = (_wanted(each, zones, view.sets) for each in (rules, leaving))
        certain = _State(view.state.rules & other.rules, view.state.entries & other.entries)
        possible = _State(view.state.rules | other.rules, view.state.entries | other.entries)
        return _transition(view, certain, possible, wanted)

    def observe(self, rules: Rules) -> str:
        view = self._last_seen = _View()
        wanted = _wanted(rules, _zones(view), view.sets)
        return str(sorted(view.state.rules ^ wanted.rules | view.state.entries ^ wanted.entries))

    def persist(self, rules: Rules | None, changes: Changes) -> None:
        view = _View(_PERMANENT if self.is_active() else _OFFLINE)
        views = (
            [self._last_seen or _View(), view] if rules and view.command == _PERMANENT else [view]
        )
        names = _set_names(rules)
        wanted = _wanted(rules, _zones(*views) if rules else set(), set(names))
        command = shlex.join(view.command)
        script = "".join(
            f"{command} --new-ipset={name} --type=hash:net"
            f" --option=family={'inet6' if family == 6 else 'inet'}\n"
            for name, (_peers, family) in names.items()
            if name not in view.sets
        )
        script += _transition(view, view.state, view.state, wanted)
        for name in sorted(view.sets - set(names)):
            backup = shlex.quote(str(Path("/etc/firewalld/ipsets", f"{name}.xml.old")))
            script += f"{command} --delete-ipset={shlex.quote(name)}\nrm -f {backup}\n"
        if script:
            changes.record_text(
                "firewalld's permanent rules", _shown(view.state) or None, _shown(wanted) or None
            )
            if not changes.check_mode:
                run("sh", "-e", stdin=script)

    def ruleset(self, rules: Rules) -> Ruleset:
        """What firewalld has loaded, in which its zones, services and policies are spelled out."""
        on_iptables = re.search(
            r"^FirewallBackend *= *iptables", read_text(_SETTINGS), re.MULTILINE
        )
        ruleset = read_iptables() if on_iptables else read_nftables("inet firewalld")
        for chain in filter(_EARLY_CHAIN.fullmatch, ruleset.chains):
            _mark_ours(ruleset.chains[chain], rules)
        return ruleset

    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        zone = _EARLY_CHAIN.sub(r"\1", chain)
        command = shlex.join(["firewall-cmd", f"--zone={zone}", f"--add-port={ports}/{protocol}"])
        return f"{command} && {command} --permanent"


def _mark_ours(lines: list[Line], rules: Rules) -> None:
    """They carry no comment. For each range of ports they are the accepts, and then one drop."""
    for protocol, ports in rules.guarded:
        for index, line in enumerate(lines):
            spans = [span for match in line.matches_on("port") for span in match.spans]
            protocols = {name for match in line.matches_on("protocol") for name in match.names}
            is_last = line.verdict == "drop" and not line.matches_on("source")
            if (spans, protocols) == ([ports], {protocol}) and (
                is_last or line.verdict == "accept"
            ):
                lines[index] = line._replace(is_ours=True)
                if is_last:
                    break


def _zones(*views: _View) -> set[str]:
    """The zones that a packet can arrive in, but for those that other programs manage."""
    return {zone for view in views for zone in view.zones if not _FOREIGN_ZONES.fullmatch(zone)}


def _set_names(rules: Rules | None) -> dict[str, tuple[str, int]]:
    return {
        f"{_SET_PREFIX}{peers}{family}": (peers, family)
        for peers in (rules.sets if rules else ())
        for family in FAMILIES
    }


def _wanted(rules: Rules | None, zones: set[str], live_sets: set[str]) -> _State:
    if rules is None:
        return _State(set(), set())
    rich = {
        f'{_DENY} port port="{ports}" protocol="{protocol}" {rules.action}'
        for protocol, ports in rules.guarded
    }
    entries: set[tuple[str, str]] = set()
    for name, (peers, family) in _set_names(rules).items():
        if name in live_sets:
            entries.update((name, member) for member in rules.members(peers, family))
            sources = [f'ipset="{name}"']
        else:
            sources = [f'address="{member}"' for member in rules.merged(peers, family)]
        rich.update(
            f'{_ADMIT} family="ipv{family}" source {source}'
            f' port port="{rule.ports}" protocol="{rule.protocol}" accept'
            for rule in rules.rules
            if rule.peers == peers
            for source in sources
        )
    return _State({(zone, rule) for zone in zones for rule in rich}, entries)


def _transition(view: _View, certain: _State, possible: _State, wanted: _State) -> str:
    """Accepts go in first and come out last, so that no peer is shut out on the way."""
    add, remove = wanted.rules - certain.rules, possible.rules - wanted.rules
    # Permanent rules admit nobody until a reload, so they need no order.
    turns = [_ADMIT, _DENY] if view.command == _RUNTIME else ["rule"]
    return (
        # Out first, since a set takes no entry that overlaps another.
        _entry_calls(view, "remove", _while_in_use(possible.entries - wanted.entries, wanted))
        + _entry_calls(view, "add", wanted.entries - certain.entries)
        + "".join(_rule_calls(view, "add", add, prefix) for prefix in turns)
        + "".join(_rule_calls(view, "remove", remove, prefix) for prefix in reversed(turns))
        + _entry_calls(view, "remove", possible.entries - _while_in_use(possible.entries, wanted))
    )


def _while_in_use(entries: set[tuple[str, str]], wanted: _State) -> set[tuple[str, str]]:
    in_use = {name for _zone, rule in wanted.rules for name in re.findall('ipset="(.*?)"', rule)}
    return {entry for entry in entries if entry[0] in in_use}


def _entry_calls(view: _View, verb: str, entries: set[tuple[str, str]]) -> str:
    script = ""
    for name in sorted({name for name, _member in entries}):
        command = [*view.command, f"--ipset={name}"]
        members = sorted(member for owner, member in entries if owner == name)
        if view.command == _RUNTIME:  # From a file, firewalld would empty the live set first.
            script += _in_batches(command, [f"--{verb}-entry={member}" for member in members])
        else:
            from_file = f"--{verb}-entries-from-file=/dev/stdin"
            script += with_input(shlex.join([*command, from_file]), members)
    return script


def _rule_calls(view: _View, verb: str, rules: set[tuple[str, str]], prefix: str) -> str:
    script = ""
    for zone in sorted({zone for zone, _rule in rules}):
        options = sorted(
            f"--{verb}-rich-rule={rule}"
            for owner, rule in rules
            if owner == zone and rule.startswith(prefix)
        )
        script += _in_batches([*view.command, f"--zone={zone}"], options)
    return script


def _in_batches(command: list[str], options: list[str]) -> str:
    return "".join(
        shlex.join([*command, *options[start : start + _OPTIONS_PER_CALL]]) + "\n"
        for start in range(0, len(options), _OPTIONS_PER_CALL)
    )


def _shown(state: _State) -> str:
    return "".join(f"{owner}: {item}\n" for owner, item in sorted(state.rules | state.entries))
