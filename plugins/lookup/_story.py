# GNU General Public License v3.0+ (see COPYING)
"""Sums up the batch's registered results."""

# ruff: noqa: E402 - Ansible wants a plugin's documentation above its imports
from __future__ import annotations

DOCUMENTATION = r"""
name: _story
short_description: Private. Say what a role did
description:
  - Private to this collection's roles and playbooks. It may change in any release.
options:
  _terms:
    description: The name under which the role registered its result.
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

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._story import tell


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: object) -> list[str]:  # noqa: ANN401
        hostvars, batch = variables["hostvars"], variables["ansible_play_batch"]
        return tell({host: hostvars.raw_get(host).get(terms[0], {}) for host in batch})
