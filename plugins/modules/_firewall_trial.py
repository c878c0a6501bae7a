# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _firewall_trial
short_description: Private. Let a call from a peer decide on new rules
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
