# GNU General Public License v3.0+ (see COPYING)
"""Probe the paths that one host needs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _health_paths
short_description: Private. Probe the paths that one host needs
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""
