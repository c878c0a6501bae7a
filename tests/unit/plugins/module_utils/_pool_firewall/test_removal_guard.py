"""Against the real nftables and iptables. The lab's firewall scenario has firewalld and ufw."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall import (
    converge,
    guards,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.detect import BACKENDS
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.removal_guard import (
    require_open_without,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.rules import (
    Rule,
    Rules,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.state import (
    Kept,
    load_kept,
    save_kept,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._ports import Ports

pytestmark = pytest.mark.scratch_node

CLONE_NEWUSER = 0x10000000
PEERS = {"pool": ["192.0.2.1", "192.0.2.2", "192.0.2.16/28", "2001:db8::2"]}
RULES = Rules((Rule("tcp", Ports(9618, 9618), "pool"),), PEERS, "drop", ())
IN_CHAIN = RULES._replace(chains=("inet site input",))
NETWORK = """
ip link add inside type veth peer name outside
for link in lo inside outside; do ip link set $link up; done
ip address add 192.0.2.1/24 dev inside
ip address add 2001:db8::1/64 dev inside nodad
"""


def shell(script):
    subprocess.run(["sh", "-e"], input=script, text=True, check=True)


def deploy_in_nftables(policy, site_rules):
    table = f"""table inet site {{
        set friends {{ type ipv4_addr; flags interval; elements = {{ 192.0.2.2-192.0.2.99 }}; }}
        chain closed {{ drop; }}
        chain open {{ tcp dport 9618 accept; }}
        chain input {{ type filter hook input priority 0; policy {policy}; {site_rules}; }}
    }}"""
    shell(f"{NETWORK}nft '{table}'\n{BACKENDS['nftables'].script(IN_CHAIN)}")


def refusal(name, rules):
    try:
        require_open_without(rules, BACKENDS[name])
    except NodeError as error:
        return str(error)
    return ""


def assert_judged(name, rules, expected):
    """And that the command which a refusal names is enough."""
    message = refusal(name, rules)
    assert expected in message if expected else not message, message
    if message:
        shell(re.search("`(.*)`", message)[1])
        assert not refusal(name, rules)


@pytest.mark.parametrize(
    ("policy", "site_rules", "expected"),
    [
        ("accept", "tcp dport 23 drop; ct state invalid drop", ""),
        ("accept", "tcp dport 22 accept; counter reject", "would close 9618/tcp"),
        ("accept", "ip saddr 192.0.2.2 drop", "would close 9618/tcp to 192.0.2.2,"),
        ("accept", "meta protocol vmap { ip6 : jump closed }", "to 2001:db8::2,"),
        ("accept", "limit rate over 5/second drop", "might close"),
        ("accept", "tcp dport != 22 goto closed", "would close"),
        ("drop", "ct state established,related accept; iif lo accept", "would close"),
        ("drop", "ct state vmap { established : accept, invalid : drop, new : jump open }", ""),
        ("drop", "tcp dport { 22, 9600-9700 } ct state new counter accept", ""),
        ("drop", "udp dport 9618 accept", "would close"),
        ("drop", "ip protocol tcp jump open", "to 2001:db8::2,"),
        ("drop", "ip saddr @friends jump open; ip6 saddr 2001:db8::/32 accept", ""),
        ("drop", "ip saddr 192.0.2.0/29 accept; meta nfproto ipv6 accept", "to 192.0.2.16/28,"),
        ("drop", "ip saddr 192.0.2.0-192.0.2.20 accept; meta nfproto ipv6 accept", "might close"),
        ("drop", 'iifname "in*" accept', ""),
        ("drop", 'iifname "outside" accept', "would close"),
        ("drop", "meta mark 1 accept", "might close"),
        ("drop", "return; tcp dport 9618 accept", "would close"),
    ],
)
def test_nftables(policy, site_rules, expected):
    deploy_in_nftables(policy, site_rules)
    assert_judged("nftables", IN_CHAIN, expected)


@pytest.mark.parametrize(
    ("policy", "site_rules", "expected"),
    [
        ("ACCEPT", "-p tcp --dport 23 -j DROP; -m conntrack --ctstate INVALID -j DROP", ""),
        ("ACCEPT", "-p tcp ! --syn -j DROP; -j LOG --log-prefix ' -j DROP'", ""),
        ("ACCEPT", "-p tcp --dport 22 -j ACCEPT; -j REJECT", "would close 9618/tcp"),
        ("ACCEPT", "-m recent --rcheck -j DROP", "might close"),
        ("DROP", "-i lo -j ACCEPT; -m state --state ESTABLISHED -j ACCEPT", "would close"),
        ("DROP", "-p tcp --syn -m multiport --dports 22,9600:9700 -j ACCEPT", ""),
        ("DROP", "-p tcp --dport 9618 -m comment --comment '! -p udp -j DROP' -j ACCEPT", ""),
        ("DROP", "-m comment --comment '-j ACCEPT'", "would close"),
        ("DROP", "-p tcp ! --dport 9618 -j ACCEPT", "would close"),
        ("DROP", "-i in+ -j ACCEPT", ""),
        ("DROP", "-m mark --mark 1 -j ACCEPT", "might close"),
    ],
)
def test_iptables(policy, site_rules, expected):
    shell(NETWORK)
    for tool in ("iptables", "ip6tables"):
        rows = [f"-P INPUT {policy}", *(f"-A INPUT {rule}" for rule in site_rules.split(";"))]
        shell("\n".join(f"{tool} {row}" for row in rows))
    shell(BACKENDS["iptables"].script(RULES))
    assert_judged("iptables", RULES, expected)


def test_each_range_and_each_family_that_we_hold_open_counts():
    rules = RULES._replace(rules=(*RULES.rules, Rule("udp", Ports(9700, 9710), "pool")))
    shell(f"{NETWORK}iptables -P INPUT DROP; iptables -A INPUT -s 192.0.2.0/24 -j ACCEPT")
    shell("ip6tables -P INPUT DROP; ip6tables -A INPUT -p tcp -j ACCEPT")
    shell(BACKENDS["iptables"].script(rules))
    assert_judged("iptables", rules, "would close 9700-9710/udp to 2001:db8::2,")


def test_a_peer_without_a_route_may_arrive_on_any_interface():
    deploy_in_nftables("drop", "iifname inside accept")
    assert_judged("nftables", IN_CHAIN._replace(sets={"pool": ["198.51.100.1"]}), "would close")


def test_rules_that_hold_nothing_open_can_go():
    deploy_in_nftables("drop", "tcp dport 22 accept")
    shell(BACKENDS["nftables"].script(RULES))
    assert not refusal("nftables", RULES)
    shell(BACKENDS["nftables"].script(IN_CHAIN) + "nft flush chain inet site input")
    assert not refusal("nftables", IN_CHAIN)


def test_rules_that_cannot_be_listed_are_not_taken_for_open():
    deploy_in_nftables("accept", "counter")
    assert ctypes.CDLL(None).unshare(CLONE_NEWUSER) == 0  # We lose our rights over the network.
    assert "Cannot tell whether" in refusal("nftables", IN_CHAIN)


def test_removal_is_refused_before_any_change_while_htcondor_runs_unless_allowed(monkeypatch):
    def remove(*, check_mode, allow_cut_off=False):
        changes = Changes(check_mode=check_mode)
        request = {
            "state": "absent",
            "step": "apply",
            "allow_cut_off": allow_cut_off,
            "rollback_seconds": 60,
        }
        converge.converge(request, changes)
        return changes.made

    deploy_in_nftables("drop", "tcp dport 22 accept")
    kept = Kept("nftables", IN_CHAIN, BACKENDS["nftables"].fingerprint(IN_CHAIN))
    save_kept(kept)
    Path("/run/systemd/system").mkdir(parents=True)
    assert remove(check_mode=True)
    monkeypatch.setattr(guards, "find_master", lambda: "a master")
    for check_mode in (True, False):
        with pytest.raises(NodeError, match=r"would close.*pool_firewall_allow_cut_off=true"):
            remove(check_mode=check_mode)
    assert load_kept() == kept
    assert BACKENDS["nftables"].fingerprint(IN_CHAIN) == kept.fingerprint
    assert remove(check_mode=True, allow_cut_off=True)
