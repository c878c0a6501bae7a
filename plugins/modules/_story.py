# GNU General Public License v3.0+ (see COPYING)
"""Say what a role did."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _story
short_description: Private. Say what a role did
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""
