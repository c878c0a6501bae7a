# GNU General Public License v3.0+ (see COPYING)
"""Install or remove the shared port daemon."""

from __future__ import annotations

DOCUMENTATION = r"""
module: _shared_port
short_description: Private. Install or remove the shared port daemon
description:
  - Private to this collection's roles and playbooks. It may change in any release.
options:
  state:
    description: Whether to apply or to remove.
    type: str
    choices: [present, absent]
    required: true
  program: {description: "The daemon's file, packed.", type: str}
  version: {description: That file's version., type: str}
  implementation: {description: From C(shared_port_implementation)., type: str}
  port: {description: From C(poolnet_port)., type: int}
  max_waiting: {description: From C(shared_port_max_waiting)., type: int}
  metrics_file: {description: From C(shared_port_metrics_file)., type: str}
  restart: {description: From C(shared_port_restart)., type: bool}
  timeout: {description: From C(shared_port_timeout)., type: int, default: 300}
  allow_unguarded_swap: {description: From C(shared_port_allow_unguarded_swap)., type: bool}
  condor_config: {description: From C(poolnet_condor_config)., type: str}
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
# Use the roles and playbooks.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._module import run_as_root
from ..module_utils._shared_port.converge import converge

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
    "timeout": {"type": "int", "default": 300},
    "allow_unguarded_swap": {"type": "bool"},
    "condor_config": {"type": "str"},
}


def main() -> None:
    run_as_root(AnsibleModule(_ARGUMENTS, supports_check_mode=True), converge)


if __name__ == "__main__":
    main()
