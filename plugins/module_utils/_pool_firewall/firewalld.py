"""firewalld: rich rules at two priorities of our own, and ipsets.

We never reload it, since that drops the site's runtime rules, and a new ipset takes effect only at
a reload. Until the site's next one, runtime rules name a few peers one by one. For many, firewalld
admits everyone at runtime, behind a table of ours that admits only the peers: the screen. The
site may save that runtime rule with --runtime-to-permanent, so the screen is loaded at boot too.
"""

from __future__ import annotations

import hashlib
import ipaddress
import re
import shlex

from .._node.changes import Changes, read_text
from .._node.commands import is_installed, run
from .._node.errors import NodeError
from .._node.systemd import has_systemd, is_enabled, is_running
from .._ports import Ports
from .backend import Backend, refusal_in
from .boot_unit import BootUnit
from .firewall_cmd import ADMIT, DENY, FEW, FOLDER, OFFLINE, PERMANENT, SET_PREFIX, State, View
from .nftables import list_table, replacing, table_lines
from .obstacles import admits_nobody, surely_admitted
from .read_iptables import default_tables
from .read_ruleset import read_ruleset
from .rules import FAMILIES, Rules
from .ruleset import Line, Ruleset, span_of, spans_match

_SCREEN = "inet poolnet_screen"
_SCREEN_UNIT = BootUnit("screen", "Admit only the HTCondor pool, ahead of firewalld")
# Where firewalld puts a zone's rich rules of negative priority.
_EARLY_CHAIN = re.compile(r".* (?:filter_)?IN_(\S+)_pre")


class Firewalld(Backend):
    name = storage = "firewalld"
    _last_seen: View | None = None  # Both scripts are made before either changes anything.

    def is_installed(self) -> bool:
        return is_installed("firewall-cmd")

    def is_active(self) -> bool:
        return self.is_installed() and is_running("firewalld.service")

    def starts_at_boot(self) -> bool:
        return is_enabled("firewalld.service")

    def own_tables(self) -> tuple[str, ...]:
        return tuple(default_tables().values()) if _is_on_iptables() else ("inet firewalld",)

    def is_loaded(self) -> bool:
        return bool(list_table(_SCREEN)) or (self.is_active() and any(self._runtime().state))

    def live_refusal(self) -> str:
        rich = self._runtime().state.rules if self.is_active() else ()
        return refusal_in("\n".join(rule for _zone, rule in rich if rule.startswith(DENY)))

    def is_stored(self) -> bool:
        zones = (read_text(path) for path in FOLDER.glob("zones/*.xml"))
        has_rules = any(
            each.removeprefix("rule ") in text for text in zones for each in (ADMIT, DENY)
        )
        has_sets = any(FOLDER.glob(f"ipsets/{SET_PREFIX}*.xml"))
        return _SCREEN_UNIT.is_installed() or (self.is_installed() and (has_rules or has_sets))

    def script(self, rules: Rules | None) -> str:
        if not self.is_active():
            return replacing(_SCREEN, [])
        view = self._runtime()
        _storable_sets(rules, view)
        return self._swap(rules, view.state, view.state, *self._plan(rules))

    def undoing(self, rules: Rules | None) -> str:
        screen = list_table(_SCREEN).splitlines()
        if not self.is_active():
            return replacing(_SCREEN, screen)
        view = self._runtime()
        now, new = view.state, self._plan(rules)[0]
        return self._swap(rules, now.both(new), now.either(new), now, screen)

    def _plan(self, rules: Rules | None) -> tuple[State, list[str]]:
        """The runtime rules, and the screen."""
        view = self._runtime()
        state = _named(rules, view.zones, view.sets)
        if not rules or not _has_many(rules, view):
            return state, []
        if self._may_screen(rules):
            denials = {(zone, rule) for zone, rule in state.rules if rule.startswith(DENY)}
            return State(denials | _to_everyone(rules, view.zones), state.entries), _screen(rules)
        shut_out = rules.without(surely_admitted(self.ruleset(rules), rules))
        return State(_named(shut_out, view.zones, view.sets).rules, state.entries), []

    def _may_screen(self, rules: Rules) -> bool:
        """Rules that do not enforce must refuse nobody whom the site admits."""
        return rules.is_enforced or admits_nobody(self.ruleset(rules), rules)

    def _swap(
        self, rules: Rules | None, certain: State, possible: State, wanted: State, screen: list[str]
    ) -> str:
        """The screen also stands in while a live set is refilled."""
        view = self._runtime()
        script = replacing(_SCREEN, screen) if screen else ""
        refilled = possible.entries - certain.entries | wanted.entries ^ certain.entries
        in_bulk = len(refilled) > FEW and (not rules or self._may_screen(rules))
        if rules and in_bulk:
            opening = _to_everyone(rules, view.zones)
            script = script or replacing(_SCREEN, _screen(rules))
            script += view.rule_calls("add", opening, ADMIT)
            possible = possible.either(State(opening, set()))
        stays = screen or not (script or list_table(_SCREEN) or _has_many(rules, view))
        script += view.transition(certain, possible, wanted, in_bulk=in_bulk)
        return script + ("" if stays else replacing(_SCREEN, []))

    def listing(self, rules: Rules) -> str:
        view = self._last_seen = View()
        screen = list_table(_SCREEN)
        if screen and (_screen(rules)[-3].strip() not in screen or not self._may_screen(rules)):
            return "a screen for other rules"
        # Earlier releases named every peer, however many.
        names_all = rules.is_enforced and not screen
        wanted = _named(rules, view.zones, view.sets) if names_all else self._plan(rules)[0]
        return str(sorted(view.state.rules ^ wanted.rules | view.state.entries ^ wanted.entries))

    def persist(self, rules: Rules | None, changes: Changes) -> None:
        is_screened = bool(rules) and has_systemd() and bool(list_table(_SCREEN))
        # The site's reload has brought our sets into use, and has taken the opening away.
        is_over = is_screened and not _has_many(rules, self._runtime())
        screen = _screen(rules) if rules and is_screened and not is_over else []
        if screen:
            _SCREEN_UNIT.load_at_boot(replacing(_SCREEN, screen), changes)
        if self.is_installed():
            self._store(rules, changes)
        if not screen:  # only now that no saved rule admits everyone
            _SCREEN_UNIT.load_at_boot(None, changes)
        if is_over and not changes.check_mode:
            run("sh", "-e", stdin=replacing(_SCREEN, []))

    def _store(self, rules: Rules | None, changes: Changes) -> None:
        view = View(PERMANENT if self.is_active() else OFFLINE)
        runtime = self._runtime() if rules and view.command == PERMANENT else None
        names = _storable_sets(rules, runtime)
        wanted = _named(rules, view.zones | (runtime.zones if runtime else set()), set(names))
        command = shlex.join(view.command)
        script = "".join(
            f"{command} --new-ipset={name} --type=hash:net"
            f" --option=family={'inet6' if family == 6 else 'inet'}\n"
            for name, (_peers, family) in names.items()
            if name not in view.sets
        )
        script += view.transition(view.state, view.state, wanted)
        for name in sorted(view.sets - set(names)):
            backup = shlex.quote(str(FOLDER / f"ipsets/{name}.xml.old"))
            script += f"{command} --delete-ipset={shlex.quote(name)}\nrm -f {backup}\n"
        if script:
            before, after = view.state.shown() or None, wanted.shown() or None
            changes.record_text("firewalld's permanent rules", before, after)
            if not changes.check_mode:
                run("sh", "-e", stdin=script)

    def _runtime(self) -> View:
        self._last_seen = self._last_seen or View()
        return self._last_seen

    def ruleset(self, rules: Rules) -> Ruleset:
        """What firewalld has loaded, in which its zones, services and policies are spelled out."""
        ruleset, is_screened = read_ruleset(), bool(list_table(_SCREEN))
        for chain in filter(_EARLY_CHAIN.fullmatch, ruleset.chains):
            _mark_ours(ruleset.chains[chain], rules, is_screened=is_screened)
        return ruleset

    def opening_command(self, protocol: str, ports: Ports, chain: str) -> str:
        zone = _EARLY_CHAIN.sub(r"\1", chain)
        command = shlex.join(["firewall-cmd", f"--zone={zone}", f"--add-port={ports}/{protocol}"])
        return f"{command} && {command} --permanent"


def _mark_ours(lines: list[Line], rules: Rules, *, is_screened: bool) -> None:
    """They carry no comment. For each range of ports they are the accepts, and then any drop."""
    members = (ipaddress.ip_network(each) for its in rules.sets.values() for each in its)
    peers = spans_match("source", map(span_of, members))

    def could_be_ours(line: Line) -> bool:
        """With no drop to end them, only its sources tell an accept from one of the site's."""
        sources = line.matches_on("source")
        spans = (span for match in sources for span in match.spans)
        return rules.is_enforced or (all(map(peers.covers, spans)) if sources else is_screened)

    for protocol, ports in rules.guarded:
        for index, line in enumerate(lines):
            spans = [span for match in line.matches_on("port") for span in match.spans]
            protocols = {name for match in line.matches_on("protocol") for name in match.names}
            is_last = line.verdict == "drop" and not line.matches_on("source")
            if (spans, protocols) == ([ports], {protocol}) and (
                is_last or (line.verdict == "accept" and could_be_ours(line))
            ):
                lines[index] = line._replace(is_ours=True)
                if is_last:
                    break


def _is_on_iptables() -> bool:
    settings = read_text(FOLDER / "firewalld.conf")
    return bool(re.search(r"^FirewallBackend *= *iptables", settings, re.MULTILINE))


def _set_names(rules: Rules | None) -> dict[str, tuple[str, int]]:
    return {
        f"{SET_PREFIX}{peers}{family}": (peers, family)
        for peers in (rules.sets if rules else ())
        for family in FAMILIES
    }


def _storable_sets(rules: Rules | None, runtime: View | None) -> dict[str, tuple[str, int]]:
    """A firewalld that cannot load sets still stores them, and then fails whole at a reload."""
    if runtime is None:
        can_load = is_installed("ipset")
    else:
        needs_program = _is_on_iptables() and not is_installed("ipset")
        can_load = "hash:net" in runtime.set_types and not needs_program
    if rules and not can_load and _count_outside(rules, set()) > FEW:
        raise NodeError(
            f"firewalld needs the program ipset for more than {FEW} peers. Install it and restart"
            " firewalld, or give the pool's hosts as networks."
        )
    return _set_names(rules) if can_load else {}


def _count_outside(rules: Rules, live_sets: set[str]) -> int:
    """The networks that would each take a rule of their own."""
    missing = (pair for name, pair in _set_names(rules).items() if name not in live_sets)
    return sum(len(rules.merged(*pair)) for pair in missing)


def _has_many(rules: Rules | None, runtime: View) -> bool:
    return rules is not None and _count_outside(rules, runtime.sets) > FEW


def _screen(rules: Rules) -> list[str]:
    lines = table_lines(_SCREEN, rules if rules.is_enforced else rules._replace(action="reject"))
    digest = hashlib.sha256("".join(lines).encode()).hexdigest()[:16]
    return [*lines[:-2], f'accept comment "poolnet-screen {digest}"', *lines[-2:]]


def _to_everyone(rules: Rules, zones: set[str]) -> set[tuple[str, str]]:
    return {
        (zone, f'{ADMIT} port port="{ports}" protocol="{protocol}" accept')
        for zone in zones
        for protocol, ports in rules.guarded
    }


def _named(rules: Rules | None, zones: set[str], live_sets: set[str]) -> State:
    """With each peer in a set, or where that is not live in a rule of its own."""
    if rules is None:
        return State(set(), set())
    rich = {
        f'{DENY} port port="{ports}" protocol="{protocol}" {rules.action}'
        for protocol, ports in rules.closed
    }
    entries: set[tuple[str, str]] = set()
    for name, (peers, family) in _set_names(rules).items():
        if name in live_sets:
            entries.update((name, member) for member in rules.members(peers, family))
            sources = [f'ipset="{name}"']
        else:
            sources = [f'address="{member}"' for member in rules.merged(peers, family)]
        rich.update(
            f'{ADMIT} family="ipv{family}" source {source}'
            f' port port="{rule.ports}" protocol="{rule.protocol}" accept'
            for rule in rules.rules
            if rule.peers == peers
            for source in sources
        )
    return State({(zone, rule) for zone in zones for rule in rich}, entries)
