"""Run a step of the smoke test."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _smoke
short_description: Run a step of the smoke test
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""
