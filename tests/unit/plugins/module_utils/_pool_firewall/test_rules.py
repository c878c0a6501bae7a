import contextlib
import ipaddress
import itertools

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.callers.search import (  # noqa: E501
    Found,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.callers.sign import (
    Sign,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.cut_off_guard import (
    require_most_peers_kept,
    require_nobody_cut_off,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall.rules import (
    Caller,
    build_rules,
    without_overlap,
)
from hypothesis import given, settings
from hypothesis import strategies as st

networks = st.builds(
    lambda host, prefix: str(ipaddress.ip_network(f"192.0.2.{host}/{prefix}", strict=False)),
    st.integers(0, 255),
    st.integers(24, 32),
)


def rules_for(*members):
    flows = [{"protocol": "tcp", "ports": "pool", "peers": "pool"}]
    parameters = {"flows": flows, "sets": {"pool": members}, "action": "drop", "chain": ""}
    return build_rules(parameters, [9618])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(networks, max_size=12))
def test_a_set_admits_just_what_was_listed_and_never_overlaps(members):
    kept = [ipaddress.ip_network(each) for each in without_overlap(members)]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(kept, 2))
    admits = rules_for(*members).gate()
    listed = {str(address) for each in members for address in ipaddress.ip_network(each)}
    assert {f"192.0.2.{n}" for n in range(256) if admits(Caller(f"192.0.2.{n}", 9618))} == listed


def test_everyone_becomes_two_halves_since_an_ipset_takes_no_zero_prefix():
    assert without_overlap(["::/0", "192.0.2.1", "0.0.0.0/0"]) == [
        *("0.0.0.0/1", "128.0.0.0/1", "::/1", "8000::/1")
    ]


def test_a_monitor_is_admitted_to_a_collectors_own_port_and_no_other():
    flows = [
        {"protocol": "tcp", "ports": "pool", "peers": "pool"},
        {"protocol": "tcp", "ports": "collector", "peers": "monitors"},
    ]
    sets = {"pool": ["192.0.2.1"], "monitors": ["192.0.2.9"]}
    asked = {"flows": flows, "sets": sets, "action": "drop", "chain": ""}
    admits = build_rules(asked, [9618, 9628], 9628).gate()
    assert [admits(Caller("192.0.2.9", port)) for port in (9618, 9628)] == [False, True]
    assert admits(Caller("192.0.2.1", 9628))


def test_the_guard_never_offers_to_let_the_pools_own_manager_go():
    signs = [
        Sign(Caller("192.0.2.2", 9618), "connected now"),
        Sign(Caller("192.0.2.2", 9618), "advertised by cm", manager="cm"),
        Sign(Caller("192.0.2.3", 9618), "connected now"),
    ]
    asked = {"let_go": [], "kinds": ["worker"]}
    with pytest.raises(NodeError, match="add it to the poolnet_addresses of cm") as refusal:
        require_nobody_cut_off(Found(signs, []), rules_for("192.0.2.1"), None, asked)
    assert "`pool_firewall_let_go: ['192.0.2.3']`" in str(refusal.value)


def test_the_guard_names_only_those_who_would_newly_be_shut_out():
    signs = [
        Sign(Caller("192.0.2.1", 9618), "a"),
        Sign(Caller("192.0.2.2", 9618), "b"),
        Sign(Caller("192.0.2.3", 22), "c"),
    ]
    peers, asked = Found(signs, []), {"let_go": [], "kinds": ["submit"]}
    with pytest.raises(NodeError, match=r"shut out 192\.0\.2\.2 \(b\), so none"):
        require_nobody_cut_off(peers, rules_for("192.0.2.1"), None, asked)
    require_nobody_cut_off(
        peers, rules_for("192.0.2.1", "192.0.2.9"), rules_for("192.0.2.1"), asked
    )
    require_nobody_cut_off(
        peers, rules_for("192.0.2.1"), None, asked | {"let_go": ["192.0.2.2/32"]}
    )


@pytest.mark.parametrize(
    ("had", "stays", "is_stopped"),
    [
        (4, 2, False),
        (4, 1, True),
        (2, 0, True),
        (30, 21, False),
        (30, 20, True),
        (5000, 4901, False),
        (5000, 4900, True),
    ],
)
def test_an_inventory_that_has_lost_many_peers_is_stopped(had, stays, is_stopped):
    peers = [f"2001:db8::{number:x}" for number in range(had)]
    with (
        pytest.raises(NodeError, match="poolnet_members_file")
        if is_stopped
        else contextlib.nullcontext()
    ):
        require_most_peers_kept(peers[:stays], rules_for(*peers), [])
    require_most_peers_kept(peers[:stays], rules_for(*peers), peers[stays:])
    require_most_peers_kept(["2001:db8::/64"], rules_for(*peers), [])
