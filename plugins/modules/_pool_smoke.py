# GNU General Public License v3.0+ (see COPYING)
"""Run a step of the smoke test."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _pool_smoke
short_description: Private. Run a step of the smoke test
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""
