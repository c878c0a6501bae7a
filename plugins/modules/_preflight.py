"""Check the inventory."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _preflight
short_description: Check the inventory
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""
