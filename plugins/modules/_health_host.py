# GNU General Public License v3.0+ (see COPYING)
"""Diagnose one host for the pool's report."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _health_host
short_description: Private. Diagnose one host for the pool's report
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""
