"""All that is checked on a node before its live rules change."""

from __future__ import annotations

from .._condor.layout import daemon_list, master_config
from .._condor.master import find_master
from .._condor.schedds import schedds_here
from .._node.changes import Changes
from .._node.errors import NodeError
from .._ports import Ports
from .backend import Backend
from .callers.connections import connected
from .callers.search import Found, in_the_pool, search
from .cut_off_guard import require_nobody_cut_off
from .interface import Request
from .listeners import pool_ports
from .obstacles import obstacles, surely_admitted
from .removal_guard import require_open_without
from .rules import Rule, Rules, among, without_overlap
from .ruleset import Ruleset
from .surroundings import doubts_about, narrowed_ports


class Guards:
    def __init__(self, request: Request, kept: Rules | None, changes: Changes) -> None:
        self._request, self._kept, self._changes = request, kept, changes
        self._enforcing = kept if kept and kept.is_enforced else None

    def read_site(self, rules: Rules, reader: Backend) -> Ruleset | None:
        try:
            return reader.ruleset(self._kept or rules)
        except (NodeError, ValueError) as error:
            self._changes.notes.append(f"This host's own rules were not checked: {error}")
            return None

    def survey(self, ruleset: Ruleset | None, rules: Rules, backend: Backend) -> list[str]:
        """Return what may drop the pool whatever we admit."""
        if ruleset is None:
            return ["this host's own firewall"]
        closed_before = self._kept.closed if self._kept else []
        for protocol, ports, chain in narrowed_ports(ruleset, rules):
            if (protocol, ports) not in closed_before:
                self._changes.notes.append(
                    f"Your own rules open {ports}/{protocol}, in '{chain}'."
                    f" {'Ours narrow' if rules.is_enforced else 'Enforcing would narrow'} it to the"
                    " pool. Name whoever else needs it in poolnet_trusted_networks."
                )
        return doubts_about(ruleset, rules, backend.own_tables(), self._changes)

    def require_nobody_cut_off(self, rules: Rules, live: Rules | None) -> None:
        request, before = self._request, self._enforcing
        found = search(
            request["kinds"], request["port"], self._kept, self._changes, is_first=not before
        )
        require_nobody_cut_off(found, rules, before if live else None, request)

    def require_way_in(
        self, ruleset: Ruleset | None, rules: Rules, backend: Backend, leaving: list[Backend]
    ) -> None:
        """The rules that go may be all that holds the port open."""
        for each in obstacles(ruleset, rules, backend.own_tables()) if ruleset and leaving else ():
            if each.closed_to:
                raise NodeError(each.refusal())

    def require_nobody_left_outside(
        self, ruleset: Ruleset | None, rules: Rules, live: Rules
    ) -> None:
        """Though we refuse nobody, the site's rules may refuse a peer that we cease to admit."""
        stays = among(member for members in rules.sets.values() for member in members)
        if all(stays(member) for members in live.sets.values() for member in members):
            return
        request, admits = self._request, rules.gate()
        found = search(request["kinds"], request["port"], live, self._changes, is_first=False)
        signs = [each for each in found.signs if not admits(each.caller)]
        addresses = list({each.caller.address for each in signs})
        as_peers = rules._replace(sets=dict.fromkeys(rules.sets, addresses))
        safe = surely_admitted(ruleset, as_peers) if ruleset else set()
        left = [each for each in signs if each.caller.address not in safe]
        require_nobody_cut_off(Found(left, []), rules, live, request)

    def require_pool_admitted_without(self, leaving: list[Backend]) -> None:
        for backend in leaving if find_master() else ():
            require_open_without(self._kept or self._presumed(), backend)

    def _presumed(self) -> Rules:
        """With our state lost, the pool itself must tell who needs its port."""
        config, ports = master_config(), pool_ports(None)
        serves = config and ("COLLECTOR" in daemon_list(config) or schedds_here(config))
        signs = in_the_pool(["central_manager" if serves else "worker"], ports[0], self._changes)
        callers = (each.caller for each in signs + connected())
        addresses = [each.address for each in callers if each.port in ports]
        rules = tuple(Rule("tcp", Ports(port, port), "pool") for port in ports)
        members = without_overlap(addresses or ["0.0.0.0/0", "::/0"])
        return Rules(rules, {"pool": members}, "drop", ())
