# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _health_report
short_description: Private. Report on the pool
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
