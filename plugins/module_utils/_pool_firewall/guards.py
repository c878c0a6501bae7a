"""All that is checked on a node before its live rules change."""

from __future__ import annotations

from .._condor.layout import daemon_list, master_config
from .._condor.master import find_master
from .._node.changes import Changes
from .._node.errors import NodeError
from .._ports import Ports
from .backend import Backend
from .cut_off_guard import (
    advertised_peers,
    connected_peers,
    recorded_callers,
    require_nobody_cut_off,
)
from .interface import Request
from .listeners import pool_ports
from .removal_guard import require_open_without
from .rules import Rule, Rules, without_overlap
from .surroundings import doubts_about, narrowed_ports


class Guards:
    def __init__(
        self, request: Request, kept: Rules | None, live: Rules | None, changes: Changes
    ) -> None:
        self._request, self._kept, self._live, self._changes = request, kept, live, changes

    def survey(self, rules: Rules, backend: Backend, leaving: list[Backend]) -> list[str]:
        """Return what may drop the pool whatever we admit."""
        if self._request["state"] == "narrowed":
            return []
        # Only firewalld's rules need marking, and only it can do that.
        reader = next((each for each in leaving if each.name == "firewalld"), backend)
        try:
            ruleset = reader.ruleset(self._kept or rules)
        except (NodeError, ValueError) as error:
            self._changes.notes.append(f"This host's own rules were not checked: {error}")
            return ["this host's own firewall"]
        guarded_before = self._live.guarded if self._live else []
        for protocol, ports, chain in narrowed_ports(ruleset, rules):
            if (protocol, ports) not in guarded_before:
                self._changes.notes.append(
                    f"Your own rules open {ports}/{protocol}, in '{chain}'. Ours"
                    f" {'narrow' if rules.is_enforced else 'would narrow'} it to the pool. Name"
                    " whoever else needs it in poolnet_trusted_networks."
                )
        return doubts_about(ruleset, rules, backend.own_tables(), self._changes)

    def require_no_harm(self, enforced: Rules | None, leaving: list[Backend]) -> None:
        request, kept, changes = self._request, self._kept, self._changes
        if enforced:
            peers = recorded_callers(kept, changes) if kept and not kept.is_enforced else {}
            if find_master():
                port = pool_ports(request["port"])[0]
                peers |= advertised_peers(request["kinds"], port, changes)
            peers |= connected_peers()
            require_nobody_cut_off(peers, enforced, self._live, request["let_go"])
        elif find_master():
            for backend in leaving:
                require_open_without(kept or self._presumed(), backend)

    def _presumed(self) -> Rules:
        """With our state lost, the pool itself must tell who needs its port."""
        config, ports = master_config(), pool_ports(None)
        serves = config and daemon_list(config) & {"COLLECTOR", "SCHEDD"}
        peers = advertised_peers([] if serves else ["worker"], ports[0], self._changes)
        addresses = [each.address for each in peers | connected_peers() if each.port in ports]
        rules = tuple(Rule("tcp", Ports(port, port), "pool") for port in ports)
        members = without_overlap(addresses or ["0.0.0.0/0", "::/0"])
        return Rules(rules, {"pool": members}, "drop", "")
