# GNU General Public License v3.0+ (see COPYING)
from __future__ import annotations

DOCUMENTATION = r"""
module: _pool_collector
short_description: Private. Set up the collectors that a node runs or reports to
description: Private to this collection. It may change in any release.
options:
  request: {description: The typed request as JSON., type: str, required: true}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""

from ..module_utils._module import run_as_root
from ..module_utils._pool_collector.converge import converge


def main() -> None:
    run_as_root(converge)


if __name__ == "__main__":
    main()
