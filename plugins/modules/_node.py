# GNU General Public License v3.0+ (see COPYING)
from __future__ import annotations

DOCUMENTATION = r"""
module: _node
short_description: Private. Survey a node, change it, or probe from it
description: Private to this collection. It may change in any release.
options:
  calls: {description: The typed requests as JSON., type: str, required: true}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""

from ..module_utils._module import Work, answer_calls, changing, reading


def work_of(part: str) -> Work:
    """A node compiles what it imports, each time, so it imports only what it is asked for."""
    if part == "paths":
        from ..module_utils._probe.paths import probe_paths

        return reading(probe_paths)
    if part == "discover":
        from ..module_utils._discovery.discover import discover

        return reading(discover)
    if part == "job":
        from ..module_utils._pool_smoke.proof import prove

        return reading(prove)
    return changing(_converge_of(part))


def _converge_of(part: str) -> Work:
    if part == "sysctl":
        from ..module_utils._pool_sysctl.converge import converge as sysctl

        return sysctl
    if part == "shared_port":
        from ..module_utils._shared_port.converge import converge as shared_port

        return shared_port
    if part == "collector":
        from ..module_utils._pool_collector.converge import converge as collector

        return collector
    if part == "firewall":
        from ..module_utils._pool_firewall.converge import converge as firewall

        return firewall
    if part == "watch":
        from ..module_utils._pool_watch.converge import converge as watch

        return watch
    from ..module_utils._drain.converge import converge as drain

    return drain


def main() -> None:
    answer_calls(work_of)


if __name__ == "__main__":
    main()
