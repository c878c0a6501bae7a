"""Tune a node, or undo the tuning."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _sysctl
short_description: Tune a node, or undo the tuning
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._node.module import run_as_root
from ..module_utils._tuning.converge import converge

# The action plugin of the same name has checked the values.
_ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "required": True},
    "kinds": {"type": "list", "elements": "str"},
    "port": {"type": "int"},
    "running_jobs": {"type": "int"},
    "pool_size": {"type": "int"},
    "nat_idle_timeout": {"type": "int"},
    "reserved_ports": {"type": "list", "elements": "str"},
    "overrides": {"type": "dict"},
}


def main() -> None:
    run_as_root(AnsibleModule(_ARGUMENTS, supports_check_mode=True), converge)


if __name__ == "__main__":
    main()
