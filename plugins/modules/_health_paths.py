"""Probe the paths that one host needs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _health_paths
short_description: Probe the paths that one host needs
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""
