# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _retire_worker
short_description: Private. Drain a worker and stop it
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
