# GNU General Public License v3.0+ (see COPYING)
"""Tune a node, or undo the tuning."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _pool_sysctl
short_description: Private. Tune a node, or undo the tuning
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
  port: {description: From C(poolnet_port)., type: int}
  running_jobs: {description: From C(poolnet_running_jobs)., type: int}
  pool_size: {description: From C(poolnet_pool_size)., type: int}
  nat_idle_timeout: {description: From C(poolnet_nat_idle_timeout)., type: int}
  reserved_ports: {description: From C(pool_sysctl_reserved_ports)., type: list, elements: str}
  overrides: {description: From C(pool_sysctl_overrides)., type: dict}
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import run_as_root
from ..module_utils._pool_sysctl.converge import converge

# The action plugin of the same name has checked the values.
_ARGUMENTS = {
    "state": {"type": "str", "choices": ["present", "absent"], "required": True},
    "condor_config": {"type": "str"},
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
