# GNU General Public License v3.0+ (see COPYING)
"""Apply, keep or remove the pool's firewall rules."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _pool_firewall
short_description: Private. Apply, keep or remove the pool's firewall rules
description:
  - Private to this collection's roles and playbooks. It may change in any release.
options:
  state:
    description: Whether to apply or to remove.
    type: str
    choices: [present, absent]
    required: true
  condor_config: {description: HTCondor's configuration file., type: str}
  kinds: {description: The host's parts in the pool., type: list, elements: str}
  flows: {description: What to admit., type: list, elements: dict}
  sets: {description: The networks of each kind of caller., type: dict}
  port: {description: From C(poolnet_port)., type: int}
  backend: {description: From C(pool_firewall_backend)., type: str}
  action: {description: From C(pool_firewall_action)., type: str}
  chain: {description: From C(pool_firewall_chain)., type: str}
  allow_cut_off: {description: From C(pool_firewall_allow_cut_off)., type: bool}
  rollback_seconds: {description: From C(pool_firewall_rollback_seconds)., type: int}
  step:
    description: Whether to make the rules live or to keep them.
    type: str
    choices: [apply, confirm]
    required: true
  rollback: {description: The rollback to call off., type: str}
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import run_as_root
from ..module_utils._pool_firewall.converge import converge

# The action plugin of the same name has checked the values.
_ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "required": True},
    "condor_config": {"type": "str"},
    "kinds": {"type": "list", "elements": "str"},
    "flows": {"type": "list", "elements": "dict"},
    "sets": {"type": "dict"},
    "port": {"type": "int"},
    "backend": {"type": "str"},
    "action": {"type": "str"},
    "chain": {"type": "str"},
    "allow_cut_off": {"type": "bool"},
    "rollback_seconds": {"type": "int"},
    "step": {"type": "str", "choices": ["apply", "confirm"], "required": True},
    "rollback": {"type": "str"},
}


def main() -> None:
    run_as_root(AnsibleModule(_ARGUMENTS, supports_check_mode=True), converge)


if __name__ == "__main__":
    main()
