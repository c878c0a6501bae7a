# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _members
short_description: Private. Render the members file
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
