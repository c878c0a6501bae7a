"""Apply, keep or remove the pool's firewall rules."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _firewall
short_description: Apply, keep or remove the pool's firewall rules
description:
  - Private to this collection's roles and playbooks. It may change in any release.
author:
  - The poolnet.htcondor maintainers
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._firewall.converge import converge
from ..module_utils._node.module import run_as_root

# The action plugin of the same name has checked the values.
_ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "required": True},
    "kinds": {"type": "list", "elements": "str"},
    "flows": {"type": "list", "elements": "dict"},
    "sets": {"type": "dict"},
    "port": {"type": "int"},
    "backend": {"type": "str"},
    "action": {"type": "str"},
    "chain": {"type": "str"},
    "allow_cut_off": {"type": "bool"},
    "rollback_seconds": {"type": "int"},
    "confirm": {"type": "str"},
}


def main() -> None:
    run_as_root(AnsibleModule(_ARGUMENTS, supports_check_mode=True), converge)


if __name__ == "__main__":
    main()
