# GNU General Public License v3.0+ (see COPYING)
DOCUMENTATION = r"""
module: _smoke_job_plan
short_description: Private. Choose the hosts for the test job
description: Private to this collection. It may change in any release.
author: The poolnet.htcondor maintainers (!UNKNOWN)
"""
EXAMPLES = r"""
# Use the roles and playbooks.
"""
