# GNU General Public License v3.0+ (see COPYING)
"""Write the pool's health report."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _health_report
short_description: Private. Write the pool's health report
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""
