# GNU General Public License v3.0+ (see COPYING)
"""Count HTCondor's sockets and ports."""

from __future__ import annotations

DOCUMENTATION = r"""
module: port_info
short_description: Count HTCondor's sockets by daemon, and the room for more jobs
version_added: 0.1.0
description:
  - Shows whether the shared port is in use, and why a submit node still has a connection for
    each running job.
  - Works with the stock shared port daemon too. It changes nothing. It needs root to see which
    daemon holds a socket.
options:
  condor_config:
    description:
      - The main configuration file of the HTCondor to look at, on a host that has several.
      - Without it, the file that HTCondor's tools find by themselves.
    type: path
    version_added: 0.2.0
attributes:
  check_mode:
    description: Does the same in check mode, since it changes nothing.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: none
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Count this host's sockets
  poolnet.htcondor.port_info:
  become: true
  register: sockets

- name: Say how many more jobs a submit node has room for
  ansible.builtin.debug:
    var: sockets.headroom.more_jobs
  when: sockets.headroom is not none
"""

RETURN = r"""
msg:
  description: The result in a few sentences.
  returned: always
  type: str
daemons:
  description:
    - For each kind of daemon that has a TCP socket, its C(processes), its C(listening) ports (20 at
      most), and its numbers of C(inbound) and C(outbound) connections.
  returned: success
  type: dict
  sample: {shadow: {processes: 20, listening: [], inbound: 0, outbound: 20}}
running_jobs:
  description: The number of shadows on this host.
  returned: success
  type: int
ports_per_job:
  description: The shadows' outbound connections for each running job, or null with none.
  returned: success
  type: float
ports:
  description:
    - The outbound C(range), what it is C(set_by), its C(size), the ports C(used), those of them
      only in C(time_wait), and what HTCondor needs, as C(need_now) and C(need_at_full_load).
  returned: success
  type: dict
headroom:
  description:
    - On a submit node, C(running_jobs), the C(more_jobs) that ports and descriptors allow, what
      that is C(limited_by), and HTCondor's own C(max_jobs_running). Elsewhere null.
  returned: success
  type: dict
bypassing:
  description: The ports of each daemon that listens by itself, outside the shared port.
  returned: success
  type: dict
explanation:
  description: Why shadows have connections of their own.
  returned: success
  type: str
unchecked:
  description: What could not be counted, and why.
  returned: success
  type: list
  elements: str
"""

from typing import cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._condor.config import ConfigError
from ..module_utils._node.errors import NodeError
from ..module_utils._pool_health.interface import PortInfoRequest
from ..module_utils._pool_health.port_info import describe_ports


def main() -> None:
    module = AnsibleModule({"condor_config": {"type": "path"}}, supports_check_mode=True)
    try:
        result = describe_ports(cast("PortInfoRequest", module.params))
    except (NodeError, ConfigError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(**result)


if __name__ == "__main__":
    main()
