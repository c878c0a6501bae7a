# GNU General Public License v3.0+ (see COPYING)
"""Gives a play its hosts and its batches, which cannot come from inventory variables."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _rollout
short_description: Private. Give a play its hosts or its batches
description: Private to this collection. It may change in any release.
options:
  _terms:
    description:
      V(members), V(sample), V(retiring), V(hosts), V(witnesses), V(batches), V(drains)
      or V(missed).
    type: list
  kinds: {description: The kinds of host to keep., type: list}
  checked: {description: The fact of localhost that holds the preflight's result., type: str}
  reached: {description: The fact of localhost that lists the hosts that answered., type: str}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._internals import is_only_listing, registered
from ..plugin_utils._pool import KINDS, all_hosts, group_names, members_of
from ..plugin_utils._rollout import Checked, as_pattern, batch_sizes, held_back, sampled
from ..plugin_utils._variables import Variables


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **facts: Any) -> list[Any]:  # noqa: ANN401
        if is_only_listing():  # No play runs, and no inventory variable is seen.
            groups = variables["groups"]
            members = members_of(group_names(Variables("all", variables), groups), groups)
            return [1] if terms[0] in {"batches", "drains"} else [as_pattern(all_hosts(members))]
        if not variables["groups"]["all"]:  # Ansible only warns, and cron would take it for health.
            raise AnsibleLookupError("The inventory has no hosts, or was not read. Check -i.")
        checked: Checked = registered(variables, "localhost", facts["checked"])
        if not checked:
            raise AnsibleLookupError(
                "The check of the inventory was skipped. Use --tags, not --start-at-task, and do"
                " not skip the tag always."
            )
        kinds = facts.get("kinds", KINDS)
        hosts = {host: kind for host, kind in checked["hosts"].items() if kind in kinds}
        if terms[0] in {"members", "retiring"}:
            return [as_pattern(hosts if terms == ["members"] else checked["retiring"])]
        if terms == ["sample"]:
            return [as_pattern(sampled(hosts, checked["sample"]))]
        reached = set(registered(variables, "localhost", facts["reached"]))
        held = [] if variables["ansible_check_mode"] else held_back(hosts, reached)
        if terms == ["missed"]:
            return _missed(set(hosts) - set(variables["ansible_play_hosts"]), held)
        taken = {host: kind for host, kind in hosts.items() if host in reached and host not in held}
        if terms[0] in {"hosts", "witnesses"}:
            return [as_pattern(taken if terms == ["hosts"] else _witnesses(hosts, reached))]
        sizes = ["1", checked["drain_at_once"]] if terms == ["drains"] else checked["batches"]
        return [0] if variables["ansible_check_mode"] else batch_sizes(taken, sizes)


def _witnesses(hosts: dict[str, str], reached: set[str]) -> list[str]:
    """Every host that answers, a held one too: each knows callers that no other does."""
    return [host for host in hosts if host in reached]


def _missed(lost: set[str], held: list[str]) -> list[str]:
    lines = [f"Not finished, so run again for: {','.join(sorted(lost))}"] if lost else []
    lines += [
        f"{host} was left alone: it is the only central manager that answers. To change it all the"
        f" same, add --limit {host}."
        for host in held
    ]
    return lines or ["No host was missed."]
