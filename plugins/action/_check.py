"""Checks the variables of many hosts at once, and opens an account for each. It contacts none.

Arguments: `parts` and `state`; and in the first play of one of our playbooks, `playbook`.
"""

from __future__ import annotations

from ..module_utils._members import all_hosts, servers_of
from ..plugin_utils._ansible.action import PoolAction
from ..plugin_utils._ansible.tags import check_tags
from ..plugin_utils._errors import InputError
from ..plugin_utils._inventory.input_check import InputCheck, Needs
from ..plugin_utils._inventory.pool import Pool
from ..plugin_utils._inventory.retirement import chosen_workers
from ..plugin_utils._run.journal import PLAN, SERVERS, Account, Plan

_NEED_EACH_OTHER = {"collector", "health"}  # A task reads what the one before did on other hosts.
_TAGS = {"sysctl", "shared_port", "collector", "firewall", "watch", "smoke", "health"}


class ActionModule(PoolAction):
    def open_account(self) -> Account:
        arguments = self.arguments
        return Account(self.task_id(), list(arguments["parts"]), arguments.get("state", "present"))

    def act(self) -> dict[str, object]:
        check = InputCheck(self._needs(), self.task_vars["groups"], self.variables_of, self.cache)
        if "playbook" in self.arguments:
            self._plan(check)
        else:
            self._check_a_roles_hosts(check)
        if check.checked_pool:
            SERVERS.put(servers_of(check.checked_pool.members), self.account.run)
        return {}

    def _needs(self) -> Needs:
        parts, is_present = set(self.account.parts), self.account.state == "present"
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
        for host in hosts:
            todo = ["retire.drain" if host in retiring else "retire.let_go"] if retiring else []
            Account(run, parts, state, todo=todo).save(host)
        plan = Plan(
            playbook=self.arguments["playbook"],
            hosts=hosts if parts else {},
            is_check=self.is_check,
            batches=batches,
            sample="0" if first.pool_health_source == "collector" else first.pool_health_sample,
            has_test_job=bool(first.pool_smoke_job_user),
            retiring=retiring,
        )
        PLAN.put(plan)

    def _retiring(self, pool: Pool, hosts: dict[str, str]) -> list[str]:
        names = (name for host in hosts for name in self.variables_of(host).poolnet_retire_hosts)
        return chosen_workers(list(dict.fromkeys(names)), pool, hosts)
