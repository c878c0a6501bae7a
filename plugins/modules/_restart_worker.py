# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _restart_worker
short_description: Private. Restart a worker once its jobs have ended
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
