# GNU General Public License v3.0+ (see COPYING)
from __future__ import annotations

DOCUMENTATION = r"""
module: _health_host
short_description: Private. Diagnose a host for the pool's report
description: Private to this collection. It may change in any release.
options:
  request: {description: The typed request as JSON., type: str, required: true}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._node.errors import NodeError
from ..module_utils._pool_health.health import check_for_fleet


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True}}, supports_check_mode=True)
    try:
        module.exit_json(**check_for_fleet(json.loads(module.params["request"])))
    except NodeError as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
