# GNU General Public License v3.0+ (see COPYING)
"""Gives a play its hosts and its batches, which cannot come from inventory variables."""

# ruff: noqa: E402 - Ansible wants a plugin's documentation above its imports
from __future__ import annotations

DOCUMENTATION = r"""
name: _rollout
short_description: Private. Give a play the hosts or the batches that the preflight chose
description:
  - Private to this collection's roles and playbooks. It may change in any release.
options:
  _terms:
    description: V(hosts) or V(batches).
    type: list
    elements: str
    required: true
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""

from typing import Any

from ansible import context
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._memo import PLAYBOOK, Memo
from ..plugin_utils._pool import all_hosts, group_names, members_of
from ..plugin_utils._variables import Variables


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: object) -> list[str]:  # noqa: ANN401
        rollout = Memo(PLAYBOOK).once("rollout", lambda: _for_listing(variables))
        if terms == ["batches"]:
            return rollout["batches"]
        # With a comma in it, a pattern is split at nothing else: a name may hold a space.
        return [",".join(rollout["hosts"]) + "," if rollout["hosts"] else "!all"]


def _for_listing(variables: Any) -> dict[str, list[str]]:  # noqa: ANN401
    """--list-hosts and its like run no play, and see no inventory variable."""
    if not any(map(context.CLIARGS.get, ("listhosts", "listtasks", "listtags", "syntax"))):
        if not variables["groups"]["all"]:  # Ansible only warns, and cron would take it for health.
            raise AnsibleLookupError("The inventory has no hosts, or was not read. Check -i.")
        raise AnsibleLookupError(
            "The check of the inventory was skipped. Use --tags, not --start-at-task, and do not"
            " skip the tag always."
        )
    known, groups = Variables("all", variables), variables["groups"]
    members = members_of(group_names(known, groups), groups)
    return {"hosts": all_hosts(members), "batches": known["poolnet_batches"]}
