# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _preflight
short_description: Private. Check the inventory
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
