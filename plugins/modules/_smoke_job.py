# GNU General Public License v3.0+ (see COPYING)
from __future__ import annotations

DOCUMENTATION = r"""
module: _smoke_job
short_description: Private. Run a test job on each worker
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

from ..module_utils._condor.config import ConfigError
from ..module_utils._node.errors import NodeError
from ..module_utils._pool_smoke.proof import prove


def main() -> None:
    module = AnsibleModule({"request": {"type": "str", "required": True}})
    try:
        module.exit_json(**prove(json.loads(module.params["request"])))
    except (NodeError, ConfigError, OSError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
