# GNU General Public License v3.0+ (see COPYING)
"""Diagnose a host's HTCondor networking."""

from __future__ import annotations

DOCUMENTATION = r"""
module: health
short_description: Name the cause, the evidence and the fix for an HTCondor host's network faults
version_added: 0.1.0
description:
  - Reads the kernel's sockets, HTCondor's settings and its logs, and asks each daemon to answer.
  - Asks each collector that the host is configured with whether it accepts and lists the host's
    daemons. On a submit node or central manager, also whether one negotiator is at work.
  - Works with the stock shared port daemon too. It changes nothing and needs nothing installed.
  - Without root it checks what it can, and lists the rest in RV(unchecked).
options:
  condor_config:
    description:
      - The main configuration file of the HTCondor to look at, on a host that has several.
      - Without it, the file that HTCondor's tools find by themselves.
    type: path
    version_added: 0.2.0
  log_dir:
    description:
      - A folder of logs, or one log, on the host. Without it, HTCondor's own.
      - Any other folder is taken for a copy from another machine, and only its logs are judged.
    type: path
  since:
    description:
      - Where the logs and the incidents begin. A duration such as V(90s), V(2h) or V(7d); a time
        such as V(05:30) or V(yesterday), by the host's clock; a date; ISO 8601; or V(all).
      - Without it, ten minutes of HTCondor's own logs, a day of incidents, and all of a copy.
    type: str
  until:
    description: Where they end, written in the same ways. The host's state is always that of now.
    type: str
    version_added: 0.3.0
  job:
    description: A job's id, in quotes, whose story RV(job) is to tell. Run it on its submit node.
    type: raw
    version_added: 0.3.0
  fail_on:
    description:
      - The mildest RV(status) at which the task fails, from V(unknown), V(warning) and
        V(critical), or V(never). The findings are returned either way.
      - A warning about an incident that the watcher saw end does not fail it.
    type: str
    default: warning
  nat_idle_timeout:
    description:
      - Seconds after which a NAT or a firewall between hosts forgets an idle connection. Given
        that, the keepalive timers are checked against it.
    type: int
  expiry_warning_days:
    description:
      - How early to warn that a certificate, a CA or a token of the daemons will expire. With V(0)
        it tells only of one that has.
    type: int
    default: 14
    version_added: 0.4.0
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
- name: Diagnose this host
  poolnet.htcondor.health:
  become: true

- name: Look back a day, and fail on nothing
  poolnet.htcondor.health:
    since: 1d
    fail_on: never
  become: true

- name: Diagnose logs that somebody sent
  poolnet.htcondor.health:
    log_dir: "{{ playbook_dir }}/ticket/logs"
    fail_on: never
  delegate_to: localhost
  run_once: true
"""

RETURN = r"""
msg:
  description: The result in a few sentences.
  returned: always
  type: str
status:
  description:
    - V(critical) or V(warning), as the worst finding is. Otherwise V(unknown) if anything could not
      be checked, and V(healthy) if everything was.
  returned: unless an option is wrong
  type: str
findings:
  description: What was found, the worst first.
  returned: unless an option is wrong
  type: list
  elements: dict
  contains:
    id:
      description: The kind of finding. Ids do not change between releases.
      type: str
      sample: endpoint_busy
    severity:
      description: V(critical), V(warning) or V(info).
      type: str
    summary:
      description: The cause, in a few sentences.
      type: str
    evidence:
      description: Counts, times and a sample line, for people to read. Its keys may change.
      type: dict
    fix:
      description: What to do.
      type: str
    cure:
      description:
        - Values for the collection's variables with which C(site.yml) cures it. Empty if there are
          none, or if they take a choice that only you can make.
      type: dict
    first:
      description:
        - The time of the first log line that shows it, in ISO 8601 with a zone. Null if it was seen
          in the state of the host alone.
      type: str
    last:
      description: The time of the last such line.
      type: str
    peers:
      description: The other hosts that it is about, by address, or by name where none is known.
      type: list
      elements: str
    jobs:
      description: The ids of the jobs that it names, 1,000 at most.
      type: list
      elements: str
    accepted:
      description: The reason that C(pool_health_accept) gives for it, or null.
      type: str
      version_added: 0.4.0
    echoes:
      description:
        - The C(id) and C(summary) of each other finding that this one explains. They are not
          listed apart, and this one is as severe as the worst of them.
      type: list
      elements: dict
unchecked:
  description: What could not be checked, and why.
  returned: unless an option is wrong
  type: list
  elements: str
daemons:
  description: The HTCondor address of each daemon that was asked to answer.
  returned: unless an option is wrong
  type: dict
headroom:
  description: As M(poolnet.htcondor.port_info) returns it.
  returned: unless an option is wrong
  type: dict
deployed:
  description:
    - What runs on the host, or null without HTCondor and for a copy of logs. C(htcondor) is the
      installed version. C(shared_port) is V(python), V(stock) or V(none), and C(why_stock) the
      reason for stock. C(firewall) is the back end that has our rules, V(observing), V(none) or
      V(unknown). C(pending_restart) lists what waits for a restart.
  returned: unless an option is wrong
  type: dict
credentials:
  description:
    - The certificates, CAs and tokens that the daemons use and that have an end, the soonest first.
      Each has its C(kind), its C(file), and C(expires) in seconds since 1970.
  returned: unless an option is wrong
  type: list
  elements: dict
  version_added: 0.4.0
incidents:
  description:
    - The faults on the record of this host's watcher, the oldest first. Each has C(id), C(hosts),
      C(start), C(end), which is null while it lasts, C(jobs), and the other fields that
      C(pool-health.json) gives an incident. They do not bear on RV(status).
  returned: unless an option is wrong
  type: list
  elements: dict
  version_added: 0.3.0
unwatched:
  description: The C(start) and C(end) of each time when nobody watched. Null without a record.
  returned: unless an option is wrong
  type: list
  elements: dict
  version_added: 0.3.0
job:
  description:
    - The C(attempts) of O(job), the C(answer) in words, and C(is_network), which is null if the
      cause is not known. Null without O(job).
  returned: unless an option is wrong
  type: dict
  version_added: 0.3.0
"""

from typing import cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._node.errors import NodeError
from ..module_utils._pool_health.health import as_result, check
from ..module_utils._pool_health.interface import HealthRequest


def main() -> None:
    module = AnsibleModule(
        {
            "condor_config": {"type": "path"},
            "log_dir": {"type": "path"},
            "since": {"type": "str"},
            "until": {"type": "str"},
            "job": {"type": "raw"},
            "fail_on": {"type": "str", "default": "warning"},
            "nat_idle_timeout": {"type": "int"},
            "expiry_warning_days": {"type": "int", "default": 14},
        },
        supports_check_mode=True,
    )
    request = cast("HealthRequest", module.params)
    try:
        checked = check(request)
    except NodeError as error:
        module.fail_json(msg=str(error))
    if checked.fails(request["fail_on"]):
        module.fail_json(**as_result(checked))
    module.exit_json(**as_result(checked))


if __name__ == "__main__":
    main()
