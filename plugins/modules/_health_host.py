"""Diagnose one host for the pool's report."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _health_host
short_description: Diagnose one host for the pool's report
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""
