"""Say what a role did."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _story
short_description: Say what a role did
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""
