# GNU General Public License v3.0+ (see COPYING)
"""Prove that connections reach the daemons behind a shared port."""

from __future__ import annotations

DOCUMENTATION = r"""
module: handoff
short_description: Prove that connections reach the daemons behind an HTCondor shared port
version_added: 0.1.0
description:
  - Connects to the shared port, asks for a daemon, and waits for that daemon's own reply.
  - Works with the stock shared port daemon too. It changes nothing and needs no credentials.
  - Fails unless every probe is answered. It also fails if a name does not resolve, if a probe
    could not be finished, or if there was nothing to probe.
options:
  peers:
    description:
      - Other hosts to probe from this one, 10,000 at most. Without it, this host's own master and
        the daemons that it started are probed, over loopback. One that the site keeps outside the
        shared port is probed at its own port.
      - A peer is a name or an address, with or without a port, or an HTCondor address such as
        V(<192.0.2.7:9618?sock=collector>).
      - For a name or an address the collector is asked which daemons are there. If it lists none,
        the endpoint V(collector) is tried.
    type: list
    elements: str
    default: []
  endpoints:
    description: Probe only these endpoints. On this host a daemon's name, V(schedd), will do.
    type: list
    elements: str
    default: []
  collectors:
    description:
      - Also call each collector that this host's daemons are configured with, as they call it.
        Not with O(peers).
      - Fails if a daemon reaches none of its collectors. One that is missing while another
        answers is listed in RV(unchecked).
    type: bool
    default: false
    version_added: 0.2.0
  full_size:
    description:
      - Pad each request to fill a packet, up to a jumbo frame. A path that loses those passes
        small probes, and hangs every transfer. Its outcome is V(mtu).
    type: bool
    default: false
    version_added: 0.2.0
  condor_config:
    description: The main configuration file of the HTCondor to check, if not the pool's.
    type: path
    version_added: 0.2.0
  timeout:
    description:
      - Seconds that each probe has, at most 300. A name lookup or a probe that cannot start in
        that time is listed in RV(unchecked).
    type: float
    default: 10
attributes:
  check_mode:
    description: Probes in check mode too, since it changes nothing.
    support: full
  diff_mode:
    description: There is never a change to show.
    support: none
author:
  - The poolnet.htcondor maintainers (!UNKNOWN)
"""

EXAMPLES = r"""
- name: Probe this host's daemons
  poolnet.htcondor.handoff:

- name: Probe only this host's master
  poolnet.htcondor.handoff:
    endpoints: master

- name: Probe each central manager from this host
  poolnet.htcondor.handoff:
    peers: "{{ hostvars[item].ansible_host | default(item) }}"
    timeout: 5
  loop: "{{ groups['central_manager'] }}"
"""

RETURN = r"""
msg:
  description: The result in a few sentences.
  returned: always
  type: str
probes:
  description: One entry for each endpoint and address.
  returned: unless an option is wrong, or this host is probed and has no HTCondor
  type: list
  elements: dict
  contains:
    daemon:
      description: The kind of daemon.
      type: str
      sample: schedd
    endpoint:
      description: Its name behind the shared port.
      type: str
      sample: schedd_1049_1aef
    address:
      description: Where the probe connected.
      type: str
      sample: 192.0.2.7:9618
    advertised:
      description: The daemon's HTCondor address, where known. It can be given in O(peers).
      type: str
    outcome:
      description: V(answered), V(refused), V(dropped), V(closed), V(silent) or V(mtu).
      type: str
    latency_ms:
      description: The time until that outcome.
      type: float
    meaning:
      description: What the outcome means, in a sentence.
      type: str
collectors:
  description: The probes that O(collectors) asked for, each as in RV(probes).
  returned: unless an option is wrong, or this host is probed and has no HTCondor
  type: list
  elements: dict
unchecked:
  description: What could not be probed and why, such as a peer behind CCB or an unknown name.
  returned: unless an option is wrong, or this host is probed and has no HTCondor
  type: list
  elements: str
"""

from typing import cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._condor.config import ConfigError
from ..module_utils._condor.environment import follow_master
from ..module_utils._node.errors import NodeError
from ..module_utils._probe.interface import Request
from ..module_utils._probe.report import check_handoffs


def main() -> None:
    module = AnsibleModule(
        {
            "peers": {"type": "list", "elements": "str", "default": []},
            "endpoints": {"type": "list", "elements": "str", "default": []},
            "collectors": {"type": "bool", "default": False},
            "full_size": {"type": "bool", "default": False},
            "condor_config": {"type": "path"},
            "timeout": {"type": "float", "default": 10},
        },
        supports_check_mode=True,
    )
    try:
        follow_master(module.params["condor_config"])
        result = check_handoffs(cast("Request", module.params))
    except (NodeError, ConfigError) as error:
        module.fail_json(msg=str(error))
    if result["failed"]:
        module.fail_json(**result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
