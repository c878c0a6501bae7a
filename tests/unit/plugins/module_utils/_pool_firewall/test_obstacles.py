"""Rulesets are loaded into the real nftables, in a network namespace of their own."""

import ctypes

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node import commands
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.detect import BACKENDS
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.guards import Guards
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.rules import (
    Rule,
    Rules,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports
from wire import sh

pytestmark = pytest.mark.scratch_node

CLONE_NEWUSER = 0x10000000
RULES = Rules((Rule("tcp", Ports(9618, 9618), "pool"),), {"pool": ["192.0.2.2"]}, "drop", ())
NETWORK = """
ip link add inside type veth peer name outside
for link in lo inside outside; do ip link set $link up; done
ip address add 192.0.2.1/24 dev inside
"""


def load(policy, site_rules):
    table = f"""table inet site {{
        set ports {{ type inet_service; elements = {{ 22, 9618 }}; }}
        set changing {{ type ipv4_addr; flags timeout; }}
        chain closed {{ drop; }}
        chain open {{ tcp dport 9618 accept; }}
        chain input {{ type filter hook input priority 0; policy {policy}; {site_rules}; }}
    }}"""
    sh(f"{NETWORK}nft '{table}'")


def survey(backend="nftables", rules=RULES):
    """The verdict, and the notes."""
    changes = Changes(check_mode=True)
    try:
        guards = Guards({"state": "present"}, None, changes)
        doubts = guards.survey(guards.read_site(rules, BACKENDS[backend]), rules, BACKENDS[backend])
    except NodeError as error:
        return "closed", str(error)
    return "in doubt" if doubts else "open", " ".join(changes.notes)


@pytest.mark.parametrize(
    ("policy", "site_rules", "expected"),
    [
        ("accept", "tcp dport 23 drop; ip saddr 192.0.2.9 drop; ct state invalid drop", "open"),
        ("accept", "tcp dport 22 accept; counter reject", "closed"),
        ("accept", "ip saddr != 192.0.2.9 tcp dport 9618 drop", "closed"),
        ("accept", "jump closed", "closed"),
        ("accept", 'iifname != "lo" drop', "closed"),
        ("accept", "tcp dport != 22 drop", "closed"),
        ("accept", "tcp dport 9618 jump { drop; }", "in doubt"),
        ("accept", "ip saddr @changing drop", "in doubt"),
        ("accept", "limit rate over 5/second drop", "in doubt"),
        ("drop", "ct state established,related accept; iif lo accept", "closed"),
        ("drop", "tcp dport { 22, 9600-9700 } ct state new counter accept", "open"),
        ("drop", "tcp dport @ports accept", "open"),
        ("drop", "tcp dport vmap { 22 : accept, 9618 : jump open }", "open"),
        ("drop", "tcp dport vmap { 22 : accept }", "closed"),
        ("drop", "tcp flags syn tcp dport 9618 accept", "open"),
        ("drop", "tcp flags & (syn | ack) == syn jump open", "open"),
        ("drop", "udp dport 9618 accept", "closed"),
        ("drop", "ip saddr 192.0.2.9 tcp dport 9618 accept", "closed"),
        ("drop", "ip saddr 192.0.2.0/24 tcp dport 9618 accept", "open"),
        ("drop", "meta l4proto tcp jump open", "open"),
        ("drop", "meta mark 1 accept", "in doubt"),
        ("drop", "return; tcp dport 9618 accept", "closed"),
    ],
)
def test_what_a_foreign_chain_does_to_the_pool(policy, site_rules, expected):
    load(policy, site_rules)
    assert survey()[0] == expected


def test_a_peer_that_the_site_bans_is_named_and_stops_nothing():
    load("accept", "ip saddr 192.0.2.2 drop")
    assert survey() == ("open", "Your chain 'inet site input' drops the peers 192.0.2.2.")


def test_observing_only_tells_of_an_obstacle():
    load("drop", "tcp dport 22 accept")
    assert survey(rules=RULES._replace(action="observe"))[1].startswith("Enforcing would stop")


@pytest.mark.parametrize(
    ("site_rules", "is_told"),
    [
        ("tcp dport @ports accept", True),
        ("jump open", True),
        ("ip saddr 192.0.2.2 tcp dport 9618 accept", False),
        ("accept", False),
    ],
)
def test_a_port_that_the_site_opened_to_others_is_said_to_be_narrowed(site_rules, is_told):
    load("drop", site_rules)
    assert ("Your own rules open 9618/tcp" in survey()[1]) == is_told


def test_a_final_reject_of_iptables_is_an_obstacle_to_the_other_back_ends():
    sh(f"{NETWORK}iptables-nft -A INPUT -j REJECT")
    assert survey("iptables") == ("open", "")
    assert "'ip filter INPUT' would drop" in survey()[1]


def test_legacy_rules_beside_nft_are_seen_and_without_their_program_are_in_doubt():
    sh(f"{NETWORK}iptables-legacy -A INPUT -j DROP")
    assert "'ip iptables-legacy INPUT' would drop" in survey()[1]
    assert "'ip iptables-legacy INPUT' would drop" in survey("iptables")[1]
    assert survey("iptables-legacy") == ("open", "")
    sh("mount -t tmpfs none /mnt; ln -s /usr/sbin/nft /usr/bin/ip /mnt")
    commands._path = lambda: "/mnt"
    assert survey()[0] == "in doubt"


def test_nft_rules_of_iptables_are_seen_where_iptables_is_the_legacy_one():
    sh(f"{NETWORK}iptables-nft -A INPUT -j DROP; iptables-legacy -A INPUT -j ACCEPT")
    sh("for name in /etc/alternatives/*; do ln -sf /usr/sbin/xtables-legacy-multi $name; done")
    assert "'ip filter INPUT' would drop" in survey("iptables")[1]


def test_a_ruleset_that_cannot_be_listed_is_in_doubt():
    assert ctypes.CDLL(None).unshare(CLONE_NEWUSER) == 0  # We lose our rights over the network.
    verdict, notes = survey()
    assert verdict == "in doubt"
    assert "not checked" in notes
