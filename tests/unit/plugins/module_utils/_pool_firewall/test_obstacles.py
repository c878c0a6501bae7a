"""Rulesets are loaded into the real nftables, in a network namespace of their own."""

import ctypes
import subprocess

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.obstacles import (
    obstacles,
    require_no_obstacle,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.read_nftables import (
    read_nftables,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.rules import (
    Rule,
    Rules,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports

pytestmark = pytest.mark.scratch_node

CLONE_NEWUSER = 0x10000000
RULES = Rules((Rule("tcp", Ports(9618, 9618), "pool"),), {"pool": []}, "drop", "")


@pytest.mark.parametrize(
    ("policy", "rules", "obstructs"),
    [
        ("accept", "tcp dport 23 drop; ip saddr 192.0.2.1 drop; ct state invalid drop", False),
        ("accept", "tcp dport 22 accept; counter reject", True),
        ("accept", "ip saddr != 192.0.2.1 tcp dport 9618 drop", True),
        ("accept", "jump closed", True),
        ("drop", "ct state established,related accept; iif lo accept", True),
        ("drop", "tcp dport { 22, 9600-9700 } ct state new counter accept", False),
        ("drop", "udp dport 9618 accept", True),
        ("drop", "ip saddr 192.0.2.1 tcp dport 9618 accept", True),
        ("drop", "meta l4proto tcp jump open", False),
        ("drop", "ip protocol tcp jump open", False),
        ("drop", "return; tcp dport 9618 accept", True),
    ],
)
def test_a_foreign_chain_is_an_obstacle_unless_it_surely_admits_the_port(policy, rules, obstructs):
    table = f"""table inet site {{
        chain closed {{ drop; }}
        chain open {{ tcp dport 9618 accept; }}
        chain input {{ type filter hook input priority 0; policy {policy}; {rules}; }}
    }}"""
    subprocess.run(["nft", table], check=True)
    assert obstacles(read_nftables(), RULES) == (["inet site input"] if obstructs else [])


def test_a_final_reject_of_iptables_is_an_obstacle_to_the_other_back_ends():
    subprocess.run(["iptables-nft", "-A", "INPUT", "-j", "REJECT"], check=True)
    require_no_obstacle(RULES, ["ip filter"], Changes(check_mode=True))
    with pytest.raises(NodeError, match=r"'ip filter INPUT' would drop.*backend: iptables"):
        require_no_obstacle(RULES, ["inet poolnet"], Changes(check_mode=True))


def test_a_ruleset_that_cannot_be_listed_is_reported_as_not_checked():
    assert ctypes.CDLL(None).unshare(CLONE_NEWUSER) == 0  # We lose our rights over the network.
    changes = Changes(check_mode=True)
    require_no_obstacle(RULES, [], changes)
    (note,) = changes.notes
    assert "not checked" in note
