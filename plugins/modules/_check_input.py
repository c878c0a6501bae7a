# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _check_input
short_description: Private. Check a role's variables
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
