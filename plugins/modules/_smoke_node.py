# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _smoke_node
short_description: Private. Probe a node's own daemons
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
