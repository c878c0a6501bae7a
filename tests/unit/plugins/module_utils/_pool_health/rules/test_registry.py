"""Each rule on a sound host with one thing changed."""

import dataclasses
import re
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import (
    Address,
    find_sinful,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.sockets import (
    ESTABLISHED,
    LISTENING,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import (
    Addresses,
    Daemon,
    Evidence,
    Gauge,
    Owner,
    Queue,
    Settings,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.ports import (
    PortBudget,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.tcp import (
    SYN_SENT,
    Connection,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.watch import Stall
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.logs.tally import (
    Sighting,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.rules.registry import (
    RULES,
    diagnose,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Result, Target

NOW = 1_700_000_000
HERE, PEER = Address("192.0.2.1", 9618), Address("192.0.2.7", 9618)
OWN = find_sinful("<192.0.2.1:9618?sock=master>")
LISTENER = Connection(HERE, Address("0.0.0.0", 0), LISTENING, inode=1, unsent=4096)
CALL = Connection(Address(HERE.host, 40000), PEER, ESTABLISHED, inode=2, bytes_received=9)
BUDGET = PortBudget(Ports(32768, 60999), "the kernel", False, 28232, 900, need_at_most=20005)
SOUND = Evidence(
    NOW,
    connections=[LISTENER, CALL._replace(silent_seconds=200)],
    owners={1: Owner(5, "shared_port", is_daemon=True), 2: Owner(6, "schedd", is_daemon=True)},
    kernel={"net.core.somaxconn": 4096, "net.ipv4.tcp_keepalive_time": 7200},
    conntrack=Gauge(500, 1000),
    open_files=Gauge(500, 1000),
    settings=Settings(),
    daemons=[Daemon("schedd", 6, descriptors=500, descriptor_limit=1000)],
    queues=[Queue("schedd", 300, 4096)],
    probes=[Result(Target(HERE, "schedd"), "answered", 3)],
    addresses=Addresses(OWN, OWN),
    ports=BUDGET,
)


def advertising(address):
    return {"addresses": Addresses(find_sinful(address), OWN)}


def logged(signature, age, subject=PEER.host):
    return {"sightings": [Sighting(signature, subject, "SchedLog", 1, 0, NOW - age, NOW - age)]}


def found(changes):
    findings = diagnose(dataclasses.replace(SOUND, **changes))
    return " ".join(f"{each.id}:{'passed' if each.passed else each.severity}" for each in findings)


FOREIGN = {"addresses": Addresses(OWN, OWN, (HERE.host,))}
BEHIND_CCB = {"settings": Settings(ccb_address="cm.example.org")}
CASES = [
    ("", {}),
    ("endpoint_busy:critical", {"queues": [Queue("schedd", 4097, 4096)]}),
    ("endpoint_busy:warning", {"queues": [Queue("schedd", 3500, 4096)]}),
    ("endpoint_busy:warning", logged("dropped", 200, "schedd_1_abcd")),
    ("endpoint_busy:passed", logged("released", 5, "schedd_1_abcd")),
    ("daemon_stopped:critical", {"daemons": [Daemon("schedd", 6, is_stopped=True)]}),
    ("daemon_silent:critical", {"probes": [Result(Target(HERE, "schedd"), "silent", 10)]}),
    ("daemon_down:critical", {"probes": [Result(Target(HERE, "schedd"), "closed", 0)]}),
    (
        "endpoint_busy:critical",
        {
            "queues": [Queue("collector", 9, 8)],
            "probes": [Result(Target(HERE, "negotiator"), "silent", 10)],
        },
    ),
    ("daemon_down:critical", {"daemons": []}),
    ("ports_exhausted:warning", {"ports": BUDGET._replace(used=23000)}),
    ("ports_exhausted:warning", {"ports": BUDGET._replace(size=101, used=0, is_condors=True)}),
    ("ports_exhausted:critical", {"ports": BUDGET._replace(used=28232)}),
    ("ports_exhausted:critical", logged("no_local_port", 2)),
    ("ports_exhausted:passed", logged("no_local_port", 60)),
    (
        "ports_exhausted:warning",
        logged("no_local_port", 60) | {"ports": BUDGET._replace(is_condors=True)},
    ),
    ("shared_port_bypassed:info", {"bypassing": {"had": [51450]}}),
    ("peer_unreachable:warning", logged("timed_out", 100)),
    ("peer_unreachable:passed", logged("timed_out", 300)),
    (
        "peer_unreachable:warning",
        logged("timed_out", 300) | {"connections": [LISTENER, CALL._replace(local=HERE)]},
    ),
    ("peer_unreachable:warning", {"connections": [CALL._replace(state=SYN_SENT, retries=3)]}),
    ("", {"connections": [CALL._replace(state=SYN_SENT)]}),
    ("", {"connections": [CALL._replace(state=SYN_SENT, retries=3, inode=99)]}),
    ("receiver_stalled:warning", {"stalls": [Stall(CALL, False, 0, 5)]}),
    ("listen_overflow:critical", {"new_drops": {1: 4}}),
    ("listen_overflow:passed", {"connections": [LISTENER._replace(drops=9)]}),
    ("backlog_capped:warning", {"kernel": {"net.core.somaxconn": 128}}),
    ("descriptors_low:warning", {"daemons": [Daemon("schedd", 6, False, 700, 1000)]}),
    ("descriptors_low:critical", {"daemons": [Daemon("schedd", 6, False, 790, 1000)]}),
    ("descriptors_low:warning", {"open_files": Gauge(850, 1000)}),
    ("conntrack_full:critical", {"conntrack": Gauge(990, 1000)}),
    ("ad_file_wrong:critical", advertising("")),
    ("ad_file_wrong:critical", advertising("<192.0.2.1:9620>")),
    ("ad_file_wrong:passed", logged("no_ad_file", 5)),
    ("address_unusable:critical", advertising("<192.0.2.1:0>")),
    ("address_unusable:critical", advertising("<127.0.1.1:9618>")),
    ("address_unusable:critical", FOREIGN),
    ("", FOREIGN | {"settings": Settings(forwarding_host=HERE.host)}),
    ("address_unusable:warning", {"addresses": Addresses(OWN, find_sinful("<192.0.2.1:0>"))}),
    ("ccb_unregistered:critical", BEHIND_CCB),
    ("", BEHIND_CCB | advertising("<192.0.2.1:9618?CCBID=192.0.2.9:9618#4>")),
    ("keepalive_too_long:warning", {"nat_idle_timeout": 240}),
    ("keepalive_too_long:warning", {"nat_idle_timeout": 900, "settings": Settings(keepalive=0)}),
    ("keepalive_too_long:warning", {"nat_idle_timeout": 900, "settings": Settings(keepalive=-1)}),
    ("", {"nat_idle_timeout": 900}),
    ("dns_slow:warning", logged("slow_dns", 5)),
    ("drift:warning", {"drift": ["a key differs"]}),
    ("restart_pending:info", {"pending_restart": ["the port differs"]}),
]


@pytest.mark.parametrize(("expected", "changes"), CASES)
def test_one_change(expected, changes):
    assert found(changes) == expected


def test_every_rule_has_a_case_and_a_row_in_the_manual():
    assert {expected.partition(":")[0] for expected, _changes in CASES} - {""} == set(RULES)
    manual = (Path(__file__).parents[6] / "docs/health.md").read_text()
    assert set(RULES) <= set(re.findall(r"^\| `(\w+)`", manual, re.MULTILINE))
