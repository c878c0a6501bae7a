# GNU General Public License v3.0+ (see COPYING)
"""Sums up the batch's registered results."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _summary
short_description: Private. Say what a role did
description: Private to this collection. It may change in any release.
options:
  _terms: {description: The names under which the role registered its results., type: list}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._internals import registered
from ..plugin_utils._summary import sum_up

_KEYS = ("changes", "notes")


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: object) -> list[str]:  # noqa: ANN401
        batch = variables["ansible_play_batch"]
        tasks = {host: [registered(variables, host, name) for name in terms] for host in batch}
        results = {
            host: [item for task in its for item in task.get("results", [task])]
            for host, its in tasks.items()
        }
        return sum_up(
            {
                host: {key: [line for each in its for line in each.get(key, ())] for key in _KEYS}
                for host, its in results.items()
            }
        )
