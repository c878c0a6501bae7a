"""Render the pool's flows."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _flow_table
short_description: Render the pool's flows
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""
