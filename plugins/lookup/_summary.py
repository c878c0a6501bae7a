# GNU General Public License v3.0+ (see COPYING)
"""Sums up the batch's registered results."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _summary
short_description: Private. Say what a role did
description: Private to this collection. It may change in any release.
options:
  _terms: {description: The name under which the role registered its result., type: list}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._internals import registered
from ..plugin_utils._summary import sum_up


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: object) -> list[str]:  # noqa: ANN401
        batch = variables["ansible_play_batch"]
        return sum_up({host: registered(variables, host, terms[0]) for host in batch})
