"""Install or remove the shared port daemon."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _shared_port
short_description: Install or remove the shared port daemon
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._deploy.converge import converge
from ..module_utils._node.module import run_as_root

# The action plugin of the same name has checked the values.
_ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "required": True},
    "program": {"type": "str", "no_log": True},
    "version": {"type": "str"},
    "implementation": {"type": "str"},
    "port": {"type": "int"},
    "max_waiting": {"type": "int"},
    "metrics_file": {"type": "str"},
    "restart": {"type": "bool"},
}


def main() -> None:
    run_as_root(AnsibleModule(_ARGUMENTS, supports_check_mode=True), converge)


if __name__ == "__main__":
    main()
