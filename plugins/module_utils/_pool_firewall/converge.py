"""Changes a node's rules in two calls: one makes them live, and one keeps them."""

from __future__ import annotations

from .._condor.layout import DEFAULT_PORT, configured_port, master_config, port_in_use
from .._condor.master import find_master, find_shared_port
from .._node.changes import Changes
from .._node.commands import run
from .._node.errors import NodeError
from .._node.systemd import has_systemd
from .._text import name_a_few
from . import fail_fast
from .backend import Backend
from .cut_off_guard import advertised_peers, connected_peers, require_nobody_cut_off
from .detect import BACKENDS, choose_backend
from .interface import Request, Result
from .obstacles import require_no_obstacle
from .removal_guard import require_open_without
from .rollback import arm, armed, disarm, is_armed, roll_back_now
from .rules import Rules, build_rules
from .state import Kept, load_kept, save_kept


def converge(request: Request, changes: Changes) -> Result:
    if request["step"] == "confirm":
        return _Firewall(request, changes).confirm(request["rollback"])
    if not changes.check_mode:
        for name in armed():  # by a run that was interrupted
            roll_back_now(name)
    is_wanted = request["state"] == "present" and request["fail_fast"]
    ports = (
        {DEFAULT_PORT, *_pool_ports(request["port"]), *request["peer_ports"]} if is_wanted else ()
    )
    if ports:
        fail_fast.require_support(ports)
    result = _Firewall(request, changes).apply()
    if request["state"] != "narrowed":
        fail_fast.bring_to(ports, changes)
    return result


class _Firewall:
    def __init__(self, request: Request, changes: Changes) -> None:
        self._request, self._changes = request, changes
        kept = load_kept()
        self._kept = kept.rules if kept else None
        self._kept_by = kept.backend if kept else None
        self._fingerprint = kept.fingerprint if kept else ""
        self._ports: list[int] = []
        self._rules: Rules | None = None
        if request["state"] == "present":
            self._ports = _pool_ports(request["port"])
            self._rules = build_rules(request, self._ports)
            self._backend = choose_backend(request["backend"], self._kept_by)
        else:
            self._backend = BACKENDS[self._kept_by or "nftables"]
        if request["state"] == "narrowed" and self._kept:
            self._rules = self._kept.without(request["leaving"])

    def apply(self) -> Result:
        rules, backend, changes = self._rules, self._backend, self._changes
        result = Result(backend=backend.name, outcome="done", rollback="")
        if rules is None and self._kept is None:
            return result
        if rules and (left := rules.covering(self._request["leaving"])):
            changes.notes.append(f"Still admitted, as part of a network: {name_a_few(left, 10)}.")
        if rules and rules.chain and backend.name != "nftables":
            raise NodeError(
                f"pool_firewall_chain is for nftables, and this host has {backend.name}."
            )
        if not has_systemd():
            changes.notes.append("systemd is not running: the rules are staged for the next boot.")
            self._keep(fingerprint="")
            return result
        if rules:
            require_no_obstacle(rules, backend.own_tables, changes)
        live = self._kept if self._is_kept_live() else None
        if rules and rules == live:
            self._keep(self._fingerprint)
            return result
        if not self._request["allow_cut_off"]:
            self._require_nobody_cut_off(live)
        changes.record_text(f"{backend.name} rules", _described(live), _described(rules))
        if changes.check_mode or (rules is None and not backend.is_usable()):
            self._keep(fingerprint="")
            return result
        return Result(backend=backend.name, outcome="unconfirmed", rollback=self._make_live(live))

    def confirm(self, name: str) -> Result:
        if not is_armed(name):
            self._require_old_rules("No new connection got through the new rules in time.")
            return Result(backend=self._backend.name, outcome="rolled_back", rollback="")
        self._keep(self._backend.fingerprint(self._rules) if self._rules else "")
        disarm(name)
        return Result(backend=self._backend.name, outcome="done", rollback="")

    def _is_kept_live(self) -> bool:
        if self._kept is None or self._kept_by != self._backend.name:
            return False
        return (
            self._backend.is_usable() and self._backend.fingerprint(self._kept) == self._fingerprint
        )

    def _require_old_rules(self, cause: str) -> None:
        """Check a rollback's work: it ignores errors, and cannot report them."""
        were_live = self._fingerprint and self._kept_by == self._backend.name
        if were_live and not self._is_kept_live():
            raise NodeError(
                f"{cause} The rules in force after the rollback are not the ones last kept, so"
                " the pool's port may be open or closed to all. Run again with the last"
                " settings that worked."
            )

    def _require_nobody_cut_off(self, live: Rules | None) -> None:
        if self._rules:
            peers = {}
            if find_master():
                peers = advertised_peers(self._request["kinds"], self._ports[0], self._changes)
            require_nobody_cut_off(peers | connected_peers(), self._rules, live)
        elif self._kept and self._backend.is_usable() and find_master():
            require_open_without(self._kept, self._backend)

    def _make_live(self, live: Rules | None) -> str:
        leaving = self._kept if self._kept_by == self._backend.name else None
        forward = self._backend.script(self._rules, leaving)
        name = arm(self._backend.script(live, self._rules), self._request["rollback_seconds"])
        try:
            run("sh", "-e", stdin=forward)
        except NodeError as error:
            roll_back_now(name)
            self._require_old_rules(f"The rules did not load: {error}.")
            raise NodeError(f"The rules did not load, and the old ones are back: {error}") from None
        return name

    def _keep(self, fingerprint: str) -> None:
        changes, backend = self._changes, self._backend
        if self._kept_by and self._kept_by != backend.name:
            self._retire(BACKENDS[self._kept_by])
        if self._rules:
            if not changes.check_mode:  # first, so that an interrupted run can be removed
                save_kept(Kept(backend.name, self._rules, fingerprint))
            backend.persist(self._rules, changes)
            return
        backend.persist(None, changes)
        if not changes.check_mode:
            save_kept(None)

    def _retire(self, old: Backend) -> None:
        self._changes.record_text(f"{old.name} rules", _described(self._kept), None)
        if old.is_usable() and has_systemd() and not self._changes.check_mode:
            run("sh", "-e", stdin=old.script(None, self._kept))
        old.persist(None, self._changes)


def _pool_ports(asked: int | None) -> list[int]:
    """The port that HTCondor is to use, and until it restarts the one that it uses."""
    config = master_config()
    port = asked or (configured_port(config) if config else DEFAULT_PORT)
    if not port:
        raise NodeError("SHARED_PORT_PORT is 0, a new port at each start. Set poolnet_port.")
    master = find_master(config)
    in_use = port_in_use(config) if config and master and find_shared_port(master) else port
    return list(dict.fromkeys((port, in_use or port)))


def _described(rules: Rules | None) -> str | None:
    return rules.describe() if rules else None
