"""Prints the summary of one of our playbooks, or without `playbook` of a role's batch."""

from __future__ import annotations

from ansible.utils.display import Display

from ..plugin_utils._ansible.action import PoolAction
from ..plugin_utils._run.journal import accounts_of
from ..plugin_utils._run.summary import end_playbook, sum_up
from ..plugin_utils._work.saved_records import tell_saved_incidents


class ActionModule(PoolAction):
    def act(self) -> dict[str, object]:
        if not self.is_check:
            tell_saved_incidents(self.given)
        if self.arguments.get("playbook"):
            end_playbook()
            return {}
        batch = [self.host] if self.do_hosts_run_ahead() else self.task_vars["ansible_play_batch"]
        accounts = accounts_of(batch, self.account.run)
        Display().display(sum_up(self.task_vars["role_name"], accounts, is_check=self.is_check))
        return {}
