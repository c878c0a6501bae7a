# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _retire_on_server
short_description: Private. Have a server let go of retired workers
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
