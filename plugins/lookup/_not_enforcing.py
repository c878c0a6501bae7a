# GNU General Public License v3.0+ (see COPYING)
"""Names the play's hosts whose firewall rules refuse nobody, and the line that changes that."""

from __future__ import annotations

DOCUMENTATION = r"""
name: _not_enforcing
short_description: Private. Say which hosts do not enforce yet
description: Private to this collection. It may change in any release.
options:
  _terms: {description: The name under which the firewall role registered its result., type: list}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._pool_firewall.interface import REFUSALS
from ..module_utils._text import name_a_few
from ..plugin_utils._internals import registered


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: object) -> list[str]:  # noqa: ANN401
        hosts = variables["ansible_play_hosts"]
        actions = {host: registered(variables, host, terms[0]).get("action") for host in hosts}
        watching = [host for host, action in actions.items() if action and action not in REFUSALS]
        if not watching:
            return []
        return [
            f"Not enforcing yet: {name_a_few(watching, 20)}. Our rules refuse nobody there.",
            "health.yml lists who else calls. To enforce, run again with this in group_vars/all:",
            "pool_firewall_action: drop",
        ]
