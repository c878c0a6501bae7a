# GNU General Public License v3.0+ (see COPYING)
from __future__ import annotations

DOCUMENTATION = r"""
module: _change
short_description: Private. Take one step, or all, on a host that differs
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
