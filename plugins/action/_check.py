"""Checks the variables of many hosts at once, and opens an account for each. It contacts none.

Arguments: `parts` and `state`; and in the first play of one of our playbooks, `playbook`.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection

from ..module_utils._members import KINDS, all_hosts, servers_of
from ..plugin_utils._ansible.action import PoolAction
from ..plugin_utils._ansible.tags import check_tags
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory.input_check import InputCheck, Needs
from ..plugin_utils._inventory.members_file import read_members
from ..plugin_utils._inventory.pool import Pool, group_names
from ..plugin_utils._inventory.retirement import chosen_workers
from ..plugin_utils._run.journal import LEFT_OUT, PLAN, SERVERS, Account, LeftOut, Plan

_NEED_EACH_OTHER = {"collector", "health"}  # A task reads what the one before did on other hosts.
_MAX_MANAGERS = 10
_KINDS_FOR = {"restart.yml": ("worker",), "retire.yml": ()}  # The others are for every host.
_TAGS = {"sysctl", "shared_port", "collector", "firewall", "watch", "smoke", "health"}


class ActionModule(PoolAction):
    def open_account(self) -> Account:
        arguments = self.arguments
        return Account(self.task_id(), list(arguments["parts"]), arguments.get("state", "present"))

    def act(self) -> dict[str, object]:
        check = InputCheck(self._needs(), self.task_vars["groups"], self.variables_of, self.cache)
        if self.account.parts == ["discover"]:
            self._plan_discovery(check)
        elif "playbook" in self.arguments:
            self._plan(check)
        else:
            self._check_a_roles_hosts(check)
        if check.checked_pool:
            SERVERS.put(servers_of(check.checked_pool.members), self.account.run)
        return {}

    def _needs(self) -> Needs:
        parts, is_present = set(self.account.parts), self.account.state == "present"
        if parts == {"discover"}:
            return "variables"
        if is_present and parts & {"firewall", "retire"}:
            return "addresses"
        is_local = parts <= (
            {"shared_port"} if is_present else {"shared_port", "firewall", "sysctl", "watch"}
        )
        return "variables" if is_local and "playbook" not in self.arguments else "groups"

    def _check_a_roles_hosts(self, check: InputCheck) -> None:
        batch, run_ahead = self.task_vars["ansible_play_batch"], self.do_hosts_run_ahead()
        if run_ahead and len(batch) > 1 and _NEED_EACH_OTHER.intersection(self.account.parts):
            raise InputError(
                f"{self.task_vars['role_name']} needs its hosts to wait for each other. Set"
                " strategy: linear on this play."
            )
        check.check(batch, skip_outsiders=False)
        for host in [self.host] if run_ahead else batch:
            self.account.save(host)

    def _plan(self, check: InputCheck) -> None:
        PLAN.put(None)
        wanted, skipped = self.task_vars["ansible_run_tags"], self.task_vars["ansible_skip_tags"]
        if skipped or list(wanted) != ["all"]:
            check_tags(self.outline(), wanted, skipped)
        members = check.check(self.task_vars["ansible_play_hosts_all"], skip_outsiders=True)
        pool = check.checked_pool or self.pool  # With no member, this says if there is no pool.
        if not members and not self.outline().has_other_plays:
            raise InputError(
                f"--limit {self.task_vars['ansible_limit']} matches no host of the pool, whose"
                f" groups are {', '.join(pool.group_names.values())}. Nothing ran."
            )
        run, state = self.account.run, self.account.state
        hosts = {host: kind for host, kind in all_hosts(pool.members).items() if host in members}
        first = self.variables_of(next(iter(hosts))) if hosts else self.given
        parts = [p for p in self.account.parts if self.is_chosen(p if p in _TAGS else "untagged")]
        retiring, batches = [], first.poolnet_batches
        if "drain" in self.account.parts:
            hosts = {host: kind for host, kind in hosts.items() if kind == "worker"}
            batches = ["1", first.poolnet_drain_at_once]
        if "retire" in self.account.parts:
            retiring = self._retiring(pool, hosts)
            hosts = {h: kind for h, kind in hosts.items() if kind != "worker" or h in retiring}
        remote = [h for h in retiring if h not in hosts or not self.variables_of(h).takes_logins]
        hosts = {host: kind for host, kind in hosts.items() if host not in remote}
        if remote and "central_manager" not in hosts.values():
            raise InputError(
                f"poolnet_retire_hosts: {remote[0]} needs a central manager in the run."
            )
        for host, kind in hosts.items():
            todo = ["retire.drain" if host in retiring else "retire.let_go"] if retiring else []
            todo += ["retire.send_off"] * bool(remote and kind == "central_manager")
            Account(run, parts, state, todo=todo).save(host)
        plan = Plan(
            playbook=self.arguments["playbook"],
            hosts=hosts if parts else {},
            is_check=self.is_check,
            batches=batches,
            sample="0" if first.pool_health_source == "collector" else first.pool_health_sample,
            has_test_job=bool(first.pool_smoke_job_user),
            retiring=retiring,
            remote=remote,
        )
        PLAN.put(plan)
        LEFT_OUT.put(self._left_out(pool, members, parts), run)

    def _left_out(self, pool: Pool, members: Collection[str], parts: list[str]) -> LeftOut:
        everyone = listed = all_hosts(pool.members)
        with contextlib.suppress(InputError):  # The hosts that need the file say what is wrong.
            if file := self.variables_of(next(iter(members), self.host)).poolnet_members_file:
                everyone = all_hosts(read_members(file, self.host, self.cache).members) | listed
        in_run, kinds = set(members), _KINDS_FOR.get(self.arguments["playbook"], KINDS)
        others = {h: kind for h, kind in everyone.items() if kind in kinds and h not in in_run}
        return LeftOut(
            by_limit={host: kind for host, kind in others.items() if host in listed},
            by_inventory={host: kind for host, kind in others.items() if host not in listed},
            by_tags=[part for part in self.account.parts if part in _TAGS and part not in parts],
        )

    def _plan_discovery(self, check: InputCheck) -> None:
        """An inventory without the pool's groups has only the central managers."""
        groups, in_run = self.task_vars["groups"], self.task_vars["ansible_play_hosts_all"]
        group = group_names(self.given, groups)["central_manager"]
        hosts = [host for host in in_run if host in groups[group]] if group in groups else in_run
        if not 0 < len(hosts) <= _MAX_MANAGERS:
            raise InputError(
                f"Name a central manager, as in `-i cm.example.org,`, or put one in [{group}]."
            )
        check.check(hosts, skip_outsiders=False)
        for host in hosts:
            self.account.save(host)
        managers = dict.fromkeys(hosts, "central_manager")
        PLAN.put(
            Plan(
                playbook="discover.yml",
                hosts=managers,
                is_check=self.is_check,
                batches=["1"],
                sample="0",
                has_test_job=False,
                retiring=[],
                remote=[],
            )
        )

    def _retiring(self, pool: Pool, hosts: dict[str, str]) -> list[str]:
        names = (name for host in hosts for name in self.variables_of(host).poolnet_retire_hosts)
        return chosen_workers(list(dict.fromkeys(names)), pool, hosts)
