"""Works out a host's rules, and has the module of the same name apply them."""

from __future__ import annotations

import itertools
import time
from collections.abc import Mapping

from ..module_utils._pool_firewall.interface import REFUSALS, Flow, Request
from ..module_utils._text import name_a_few
from ..plugin_utils._firewall_action import FirewallAction
from ..plugin_utils._flows import Admission, admission
from ..plugin_utils._internals import registered
from ..plugin_utils._pool import all_hosts, servers_of
from ..plugin_utils._retirement import single_addresses
from ..plugin_utils._variables import InputError, Variables, let_go_patterns

_WITNESSES = 3


class ActionModule(FirewallAction):
    def act(self, given: Variables) -> Mapping[str, object]:
        if self._task.args.get("step") == "compare":
            return (
                self.apply({**self._request(given), "step": "compare"})
                if self._has_to_compare(given)
                else {}
            )
        is_ours = "__poolnet_checked" in self.task_vars
        if given.pool_firewall_action in REFUSALS and not (is_ours or self._task.check_mode):
            self._require_no_host_stopped(self._task.args["survey"])
        request = self._request(given)
        if request["kinds"] and not request["sets"]["pool"]:
            self.notes.append(
                "The pool port admits nobody: the inventory has no central manager or submit node."
            )
        if request["kinds"] and self.host not in all_hosts(self.whole_pool.members):
            self.notes.append(
                "poolnet_members_file lacks this host, so its peers admit it only as part of a"
                " network. Export the file again."
            )
        applied = self.apply(request)
        if applied["outcome"] == "in_doubt":
            self.notes.clear()  # The trial gives them again.
            return {**applied, **self._plan_trial(request)}
        if applied["outcome"] == "unconfirmed":
            return self.confirm(request, applied, time.monotonic())
        return applied

    def _has_to_compare(self, given: Variables) -> bool:
        if given.pool_firewall_allow_cut_off:
            return False
        if given.pool_firewall_action in REFUSALS:
            return True
        # For lost peers alone. The servers' rules tell best how large the pool was, and come last.
        tells = (
            self.own_kinds() != ["worker"] or self.task_vars["ansible_play_batch"][-1] == self.host
        )
        return tells and not given.poolnet_members_file and "__poolnet_checked" in self.task_vars

    def _require_no_host_stopped(self, survey: str) -> None:
        """Our playbooks end there. In another, Ansible goes on with the other hosts."""

        def stopped() -> list[str]:
            hosts = self.task_vars["ansible_play_hosts_all"]
            return [
                each for each in hosts if registered(self.task_vars, each, survey).get("failed")
            ]

        if hosts := self.cache.once("stopped by the survey", stopped):
            raise InputError(
                f"No rule was changed, as the search for callers failed on {name_a_few(hosts, 5)}.",
                self.host,
            )

    def _request(self, given: Variables) -> Request:
        state = self._task.args["state"]
        kinds = self.own_kinds() if state == "present" else []
        flows, sets = admission(given, kinds, self.whole_pool) if kinds else Admission([], {})
        fails_fast = given.poolnet_fail_fast and "submit" in kinds
        return Request(
            state=state,
            leaving=self._task.args.get("leaving", []),
            condor_config=given.poolnet_condor_config,
            step="apply",
            rollback="",
            rollback_seconds=given.pool_firewall_rollback_seconds,
            allow_cut_off=given.pool_firewall_allow_cut_off or state == "narrowed",
            let_go=self.pool.networks_in(given, "pool_firewall_let_go") if kinds else [],
            let_go_patterns=let_go_patterns(given),
            is_whole_pool=given.poolnet_members_file is not None,
            kinds=kinds,
            flows=[Flow(protocol=f.protocol, ports=f.ports, peers=f.peers) for f in flows],
            sets={name: [*itertools.chain(*callers.values())] for name, callers in sets.items()},
            port=given.poolnet_port,
            backend=given.pool_firewall_backend,
            action=given.pool_firewall_action or "",
            chain=given.pool_firewall_chain or "",
            fail_fast=fails_fast,
            peer_ports=self.whole_pool.workers_ports() if fails_fast else [],
        )

    def _plan_trial(self, request: Request) -> dict[str, object]:
        """For the action _firewall_trial: the hosts that act, in turn."""
        members, kinds = self.pool.members, request["kinds"]
        servers = [host for host in servers_of(members) if host != self.host]
        workers = [] if kinds == ["worker"] else [h for h in members["worker"] if h != self.host]
        witnesses = list(dict.fromkeys([*workers[:1], *servers, *workers]))[:_WITNESSES]
        own = self.whole_pool.addresses(kinds[0]).get(self.host, [])
        return {
            "request": request,
            "addresses": single_addresses(own),
            "turns": [self.host, *witnesses, self.host],
        }
