# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _flow_table
short_description: Private. Render the pool's flows
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
