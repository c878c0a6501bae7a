# GNU General Public License v3.0+ (see COPYING)
"""Gives a play its hosts and its batches, which cannot come from inventory variables."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _hosts
short_description: Private. Give a play its hosts or its batches
description: Private to this collection. It may change in any release.
options:
  _terms:
    description:
      - V(pool), V(sample), V(changing), V(unproved) or V(test_job); or steps, for the hosts that
        have any of them to take.
      - V(batches) gives the sizes of the batches, and V(servers) the hosts that probe the others.
      - V(is_done) tells whether a host has nothing more to do in its batch.
    type: list
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""

import atexit
import functools
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils._members import all_hosts
from ..plugin_utils._ansible.action import SKIPPED_CHECK
from ..plugin_utils._ansible.internals import is_only_listing
from ..plugin_utils._inventory.pool import group_names, members_of
from ..plugin_utils._inventory.variables import Variables
from ..plugin_utils._run.journal import PLAN, SERVERS, account_of
from ..plugin_utils._run.rollout import Rollout, as_pattern
from ..plugin_utils._run.summary import end_playbook


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: object) -> list[Any]:  # noqa: ANN401
        groups = variables["groups"]
        if is_only_listing():  # No play runs, and no inventory variable is seen.
            members = members_of(group_names(Variables("all", variables), groups), groups)
            return [1] if terms == ["batches"] else [as_pattern(all_hosts(members))]
        if terms == ["servers"]:
            account = account_of(variables["inventory_hostname"])
            is_needed = account and not variables["ansible_check_mode"]
            return (SERVERS.get(account.run) if account and is_needed else None) or []
        if terms == ["is_done"]:
            account = account_of(variables["inventory_hostname"])
            return [bool(account and account.is_done_in_its_batch())]
        if not groups["all"]:  # Ansible only warns, and cron would take it for health.
            raise AnsibleLookupError("The inventory has no hosts, or was not read. Check -i.")
        if not (plan := PLAN.get()):
            raise AnsibleLookupError(SKIPPED_CHECK)
        _sum_up_at_exit()
        rollout = Rollout(plan)
        return (
            rollout.batches() if terms == ["batches"] else [as_pattern(rollout.hosts_for(*terms))]
        )


@functools.cache
def _sum_up_at_exit() -> None:
    """After a failed batch Ansible runs no further play, and that is when a summary helps most."""
    atexit.register(end_playbook)
