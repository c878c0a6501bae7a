"""Changes a node's rules in two calls: one makes them live, and one keeps them."""

from __future__ import annotations

import contextlib

from .._condor.layout import DEFAULT_PORT
from .._harm.watch import undone_if_harmful
from .._node.changes import Changes
from .._node.commands import run
from .._node.errors import NodeError
from .._node.sockets import listener_inodes
from .._node.state import DamagedStateError
from .._node.systemd import has_systemd
from .._text import name_a_few
from . import fail_fast, record, rollback
from .backend import Backend
from .cut_off_guard import require_most_peers_kept
from .detect import BACKENDS, action_in_force, choose_backend
from .guards import Guards
from .interface import Outcome, Request, Result, Trial
from .listeners import on_changing_ports, pool_ports, separate_collector_port, unguarded
from .rules import Rules, build_rules
from .ruleset import Ruleset
from .state import Kept, load_kept, save_kept
from .surroundings import way_in


def converge(request: Request, changes: Changes) -> Result:
    step, is_present = request["step"], request["state"] == "present"
    if step in {"confirm", "undo"}:
        return _Firewall(request, changes).settle(request["rollback"])
    kept = _load(changes)
    if kept and is_present and not (request["allow_cut_off"] or request["is_whole_pool"]):
        require_most_peers_kept(request["sets"]["pool"], kept.rules, request["let_go"])
    for name in [] if changes.check_mode else rollback.armed():
        if rollback.is_fresh(name):
            return Result(action="", outcome="busy", rollback="", trial=None, newly_admitted=[])
        rollback.roll_back_now(name)  # Its run was interrupted.
    is_wanted = is_present and request["fail_fast"]
    ports = (
        {DEFAULT_PORT, *pool_ports(request["port"]), *request["peer_ports"]} if is_wanted else ()
    )
    if ports:
        fail_fast.require_support(ports)
    result = _Firewall(request, changes).apply()
    if request["state"] != "narrowed" and result["outcome"] != "in_doubt":
        fail_fast.bring_to(ports, changes)
    return result


def _asked_for(request: Request, kept: Kept | None) -> Rules:
    rules = build_rules(request, pool_ports(request["port"]), separate_collector_port())
    return rules._replace(action=rules.action or action_in_force(kept))


def _load(changes: Changes) -> Kept | None:
    try:
        return load_kept()
    except DamagedStateError:
        changes.has_chores = True
        note = "The saved firewall state is damaged, so our rules were found by their marks."
        changes.notes += [note] * (note not in changes.notes)
        return None


class _Firewall:
    def __init__(self, request: Request, changes: Changes) -> None:
        self._request, self._changes = request, changes
        kept = self._kept = _load(changes)
        self._guards = Guards(request, kept.rules if kept else None, changes)
        self._wanted: Rules | None = None
        self._site: Ruleset | None = None
        self._backend = BACKENDS[kept.backend if kept else "nftables"]
        if request["state"] == "present":
            self._wanted, self._backend = self._choose()
        elif request["state"] == "narrowed" and kept:
            self._wanted = kept.rules.without(request["leaving"])
        self._to_load = self._wanted if self._wanted and self._wanted.opens else None

    def _choose(self) -> tuple[Rules, Backend]:
        kept, asked = self._kept, self._request["backend"]
        rules = _asked_for(self._request, kept)
        backend = choose_backend(asked, kept.backend if kept else None)
        if not has_systemd():
            return rules, backend
        # Only firewalld's rules need marking, and only it can do that.
        reader = BACKENDS["firewalld"] if kept and kept.backend == "firewalld" else backend
        self._site = self._guards.read_site(rules, reader)
        if self._site is None:  # The chains that needed our rules before may still.
            chains = kept.rules.chains if kept and kept.backend == backend.name else ()
            return rules._replace(chains=rules.chains or chains), backend
        return way_in(self._site, rules, backend, may_choose=asked == "auto")

    def apply(self) -> Result:
        wanted, to_load, backend = self._wanted, self._to_load, self._backend
        request, changes, kept = self._request, self._changes, self._kept
        if wanted is None and request["state"] == "narrowed":
            return self._result("done")
        if wanted:
            self._check_request(wanted)
        if not has_systemd():
            if wanted or kept:
                changes.notes.append(
                    "systemd is not running: the rules are staged for the next boot."
                )
            self._keep(fingerprint="")
            return self._result("done")
        live = kept.rules if kept and self._is_kept_live() else None
        is_live = bool(kept and to_load and (to_load, backend.name) == (live, kept.backend))
        others = [each for each in BACKENDS.values() if each is not backend or not to_load]
        leaving = [] if is_live else [each for each in others if each.is_loaded()]
        is_present = wanted and request["state"] == "present"
        doubts = self._guards.survey(self._site, wanted, backend) if wanted and is_present else []
        if is_live or not (to_load or leaving):
            self._keep(kept.fingerprint if kept and is_live else "")
            return self._result("done")
        if not request["allow_cut_off"]:
            self._require_no_harm(live, leaving)
        if to_load and doubts and request["step"] == "apply":
            trial = Trial(doubts=doubts, port=pool_ports(request["port"])[0], is_move=bool(leaving))
            could_harm = to_load.is_enforced or leaving
            if could_harm and listener_inodes(trial["port"]) and not changes.check_mode:
                return {**self._result("in_doubt"), "trial": trial}
            changes.notes.append(f"Not checked: whether {name_a_few(doubts, 3)} admits the pool.")
        if changes.check_mode:
            self._record_changes(live, leaving)
            self._keep(fingerprint="")
            return self._result("done")
        return {**self._result("unconfirmed"), "rollback": self._make_live(live, leaving)}

    def _require_no_harm(self, live: Rules | None, leaving: list[Backend]) -> None:
        to_load = self._to_load
        if to_load and to_load.is_enforced:
            self._guards.require_nobody_cut_off(to_load, live)
        elif to_load:
            self._guards.require_way_in(self._site, to_load, self._backend, leaving)
            if live:
                self._guards.require_nobody_left_outside(self._site, to_load, live)
        else:
            self._guards.require_pool_admitted_without(leaving)

    def settle(self, name: str) -> Result:
        if rollback.is_armed(name) and self._request["step"] == "confirm":
            self._keep(self._backend.fingerprint(self._to_load) if self._to_load else "")
            rollback.disarm(name)
            return self._result("done")
        if rollback.is_armed(name):
            rollback.roll_back_now(name)
        return self._result("rolled_back" if self._are_old_rules_back() else "lost")

    def _result(self, outcome: Outcome) -> Result:
        action = self._wanted.action if self._wanted else ""
        new = self._newly_admitted() if self._changes.check_mode else []
        return Result(action=action, outcome=outcome, rollback="", trial=None, newly_admitted=new)

    def _newly_admitted(self) -> list[str]:
        wanted = self._wanted.sets.get("pool", []) if self._wanted else []
        had = set(self._kept.rules.sets.get("pool", []) if self._kept else ())
        return [each for each in wanted if each not in had]

    def _check_request(self, rules: Rules) -> None:
        notes = self._changes.notes
        if rules.chains and self._backend.name != "nftables":
            raise NodeError(
                f"pool_firewall_chain is for nftables, and this host has {self._backend.name}."
            )
        if lacking := record.what_is_lacking(rules):
            if not rules.opens:
                raise NodeError(f"pool_firewall_action: observe needs {lacking}.")
            notes.append(f"Other callers are not recorded. That needs {lacking}.")
        if left := rules.covering(self._request["leaving"]):
            notes.append(f"Still admitted, as part of a network: {name_a_few(left, 10)}.")
        if ports := unguarded(rules):
            notes.append(
                f"Open, as far as our rules go: {name_a_few(ports, 10)}. To guard a TCP port, add"
                " it to pool_firewall_inbound_ports; pool_firewall_collector_udp guards UDP."
            )
        if daemons := on_changing_ports(rules):
            notes.append(
                f"Left unguarded, outside the shared port: {', '.join(daemons)}. Our rules neither"
                " open nor close their ports. To guard those, set IN_LOWPORT and IN_HIGHPORT, and"
                " give that range in pool_firewall_inbound_ports."
            )
        if "monitors" in rules.sets and self._request["state"] == "present":
            shares = self._request["kinds"] != ["central_manager"] and not separate_collector_port()
            notes += ["Monitors reach every daemon here: they share the collector's port."] * shares

    def _is_kept_live(self) -> bool:
        if not self._kept or not self._kept.fingerprint:
            return False
        backend = BACKENDS[self._kept.backend]
        return (
            backend.is_usable() and backend.fingerprint(self._kept.rules) == self._kept.fingerprint
        )

    def _are_old_rules_back(self) -> bool:
        """A rollback ignores errors, and cannot report them."""
        kept = self._kept
        were_live = kept and kept.fingerprint and BACKENDS[kept.backend].is_usable()
        return not were_live or self._is_kept_live()

    def _record_changes(self, live: Rules | None, leaving: list[Backend]) -> None:
        def described(backend: Backend) -> str | None:
            return live.describe() if live and kept_by == backend.name else None

        changes, kept_by = self._changes, self._kept.backend if self._kept else ""
        if self._to_load:
            subject = f"{self._backend.name} rules"
            changes.record_text(subject, described(self._backend), self._to_load.describe())
        for each in leaving:
            changes.record_text(f"{each.name} rules", described(each) or "\n", None)

    def _make_live(self, live: Rules | None, leaving: list[Backend]) -> str:
        """Either way, the rules that come are in force before those that go are touched."""
        steps: list[tuple[Backend, Rules | None]] = [(each, None) for each in leaving]
        if self._to_load:
            steps.insert(0, (self._backend, self._to_load))
        forward = "".join(backend.script(rules) for backend, rules in steps)
        back = "".join(backend.undoing(rules) for backend, rules in reversed(steps))
        seconds = self._request["rollback_seconds"]
        is_stricter = (
            self._to_load and self._to_load.is_enforced and not (live and live.is_enforced)
        )
        is_watched = (is_stricter or leaving) and not self._request["allow_cut_off"]
        # The timer waits for our lock, so it cannot end the watch.
        watch = undone_if_harmful(self._changes, lambda: rollback.roll_back_now(name))
        with watch if is_watched else contextlib.nullcontext():
            self._record_changes(live, leaving)
            name = rollback.arm(back, seconds)
            self._load_or_roll_back(forward, name)
        return rollback.restart(name, back, seconds)

    def _load_or_roll_back(self, script: str, name: str) -> None:
        try:
            run("sh", "-e", stdin=script)
        except NodeError as error:
            rollback.roll_back_now(name)
            state = "are back" if self._are_old_rules_back() else "could not be put back"
            raise NodeError(f"The rules did not load, and the old ones {state}: {error}") from None

    def _keep(self, fingerprint: str) -> None:
        changes, backend, wanted = self._changes, self._backend, self._wanted
        changes.has_chores |= self._kept != (wanted and Kept(backend.name, wanted, fingerprint))
        if wanted and not changes.check_mode:
            save_kept(Kept(backend.name, wanted, fingerprint))
        stale = {each.storage: each for each in BACKENDS.values() if each.is_stored()}
        if self._to_load:
            backend.persist(self._to_load, changes)
            stale.pop(backend.storage, None)
        for each in stale.values():
            each.persist(None, changes)
        record.bring_to(None if not wanted or record.what_is_lacking(wanted) else wanted, changes)
        if not wanted and not changes.check_mode:
            save_kept(None)
