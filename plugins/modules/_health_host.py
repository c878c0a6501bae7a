# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _health_host
short_description: Private. Diagnose a host
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
