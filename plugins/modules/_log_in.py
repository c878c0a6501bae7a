# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _log_in
short_description: Private. See whether a host answers
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
