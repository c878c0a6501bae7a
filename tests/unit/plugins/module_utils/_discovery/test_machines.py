import pytest
import yaml
from ansible_collections.poolnet.htcondor.plugins.module_utils._condor.advertised import (
    safe_to_call,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._discovery import machines
from ansible_collections.poolnet.htcondor.plugins.plugin_utils._inventory import discovered
from hypothesis import given, settings
from hypothesis import strategies as st

CM, POOLS = "cm.site.example.org", "condor@example.org"
GROUPS = {kind: kind for kind in ("worker", "submit", "central_manager")}


def ad(name, address="192.0.2.7", kind="Machine", identity=POOLS, more="", is_pilot="false"):
    return [kind, name, f"<{address}:9618?sock=s{more}>", "LINUX", identity, is_pilot]


def placed(*ads, dns=None, connected=()):
    rows = [ad(CM, "192.0.2.1", "DaemonMaster"), *ads]
    in_dns = {CM: ["192.0.2.1"], **(dns or {})}
    return machines.place(machines.by_machine(rows), CM, [], in_dns, connected)


W1 = "w1.example.org"


@pytest.mark.parametrize(
    ("ads", "known", "doubt"),
    [
        ([ad(W1)], {}, ""),
        ([ad("W1.Example.ORG.", identity="other")], {"dns": {W1: ["192.0.2.7"]}}, ""),
        ([ad(W1, identity="unauthenticated@unmapped")], {"connected": ["192.0.2.7"]}, ""),
        ([ad(W1, more="&CCBID=b#1")], {"dns": {W1: ["192.0.2.7"]}}, ""),
        ([ad(W1, identity="guest@example.org")], {}, "own credentials"),
        ([ad(W1)], {"dns": {W1: ["192.0.2.99"]}}, "DNS gives another"),
        ([ad(W1, more="&CCBID=b#1")], {}, "behind CCB"),
        ([ad(W1), ad("w2.example.org")], {}, "same address"),
        ([ad(W1, is_pilot="true")], {}, "pilot"),
        ([ad(W1, kind="Submitter")], {}, "flocks"),
        ([ad(W1, kind="DaemonMaster")], {}, "only its master"),
        *(([ad(W1, each)], {}, "no usable") for each in ("0.0.0.0", "169.254.169.254", "a.b")),
    ],
)
def test_which_machines_belong_in_the_inventory(ads, known, doubt):
    found = placed(*ads, **known)[W1]["doubt"]
    assert (doubt in found, bool(found)) == (True, bool(doubt)), found


@pytest.mark.parametrize(
    "address",
    ["<127.0.0.1:22>", "<169.254.169.254:80>", "<evil.test:1>", "<192.0.2.7:1?sock=a%20b>"],
)
def test_an_ad_cannot_have_us_call_just_anything(address):
    assert safe_to_call(address) is None
    listed = f"<192.0.2.7:9618?addrs={address[1:].replace(':', '-').rstrip('>')}&sock=s>"
    assert [each.host for each in safe_to_call(listed).addresses] == ["192.0.2.7"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("a.-{}%#:'\" \r\n\x85\u2028!&*", min_size=1, max_size=12))
def test_no_name_changes_what_the_inventory_means(name):
    name += ".example.org"
    found = placed(ad(name))
    inventory = discovered.Inventory(GROUPS, notes=[name])
    inventory.networks = [
        {
            "variable": "pool_firewall_worker_networks",
            "network": name,
            "reason": name,
            "is_sure": False,
        }
    ]
    inventory.unplaced = {each: its for each, its in found.items() if its["doubt"]}
    text = discovered.render_inventory(inventory)
    assert yaml.safe_load(text)["all"] == {
        "vars": {"pool_firewall_worker_networks": None},
        "children": {group: {"hosts": None} for group in GROUPS},
    }
    assert "{" not in text
    assert all(
        set(each) <= set("abcdefghijklmnopqrstuvwxyz.-")
        for each in found.keys() - inventory.unplaced
    )
    assert discovered.is_unedited(text.replace("\n", "\r\n"))
    assert not discovered.is_unedited(text.replace("all:", "all: "))


def private(address):
    return f"&PrivNet=room&PrivAddr=%3c{address}:9618%3fsock%3ds%3e"


def test_a_private_address_is_the_machines_own_unless_another_gives_it_too():
    names = ("ap.example.org", W1, "w2.example.org")
    found = placed(
        ad(names[0], "192.0.2.6", more=private("10.0.0.6")),
        ad(names[1], "192.0.2.7", more=private("172.17.0.1")),
        ad(names[2], "192.0.2.8", more=private("172.17.0.1")),
        dns={names[0]: ["10.0.0.6"]},
    )
    assert [(found[name]["addresses"], found[name]["doubt"]) for name in names] == [
        *((["192.0.2.6", "10.0.0.6"], ""), (["192.0.2.7"], ""), (["192.0.2.8"], ""))
    ]
