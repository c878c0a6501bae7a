"""Checks every host of the run, and lines up the pool's members for the later plays."""

from __future__ import annotations

from ..plugin_utils._input_check import CheckAction
from ..plugin_utils._pool import all_hosts
from ..plugin_utils._retirement import chosen_workers
from ..plugin_utils._rollout import Checked
from ..plugin_utils._selection import check_tags
from ..plugin_utils._variables import InputError, Variables


class ActionModule(CheckAction):
    def act(self, _given: Variables) -> Checked:
        self.cache.clear()
        wanted, skipped = self.task_vars["ansible_run_tags"], self.task_vars["ansible_skip_tags"]
        if skipped or list(wanted) != ["all"]:
            check_tags(self.outline(), wanted, skipped)
        members = self.check(self.task_vars["ansible_play_hosts_all"], skip_outsiders=True)
        # With no member in the run, this says so if there is no pool at all.
        pool = self.checked_pool or self.pool_of(self.variables_of(self.host))
        if not members and not self.outline().has_other_plays:
            raise InputError(
                f"--limit {self.task_vars['ansible_limit']} matches no host of the pool, whose"
                f" groups are {', '.join(pool.group_names.values())}. Nothing ran."
            )
        hosts = {host: kind for host, kind in all_hosts(pool.members).items() if host in members}
        first = self.variables_of(next(iter(hosts))) if hosts else Variables(self.host, {})
        retiring = []
        if self._task.args.get("retires"):
            names = (
                name for host in hosts for name in self.variables_of(host).poolnet_retire_hosts
            )
            retiring = chosen_workers(list(dict.fromkeys(names)), pool, members)
        return Checked(
            hosts=hosts,
            batches=first.poolnet_batches,
            sample=first.pool_health_sample,
            drain_at_once=first.poolnet_drain_at_once,
            retiring=retiring,
        )
