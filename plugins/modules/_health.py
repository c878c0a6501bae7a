# GNU General Public License v3.0+ (see COPYING)
from __future__ import annotations

DOCUMENTATION = r"""
module: _health
short_description: Private. Diagnose a host for the pool's report, or probe from it
description: Private to this collection. It may change in any release.
options:
  calls: {description: The typed requests as JSON., type: str, required: true}
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""

from ..module_utils._module import Work, answer_calls, reading


def work_of(part: str) -> Work:
    """As in _node.py."""
    if part == "paths":
        from ..module_utils._probe.paths import probe_paths

        return reading(probe_paths)
    if part in {"jobs", "record"}:
        from ..module_utils._pool_health.history.local import answer_for_jobs, whole_record

        return reading(answer_for_jobs if part == "jobs" else whole_record)
    from ..module_utils._pool_health.for_the_pool import diagnose_host, published_summaries

    return reading(published_summaries if part == "summaries" else diagnose_host)


def main() -> None:
    answer_calls(work_of)


if __name__ == "__main__":
    main()
