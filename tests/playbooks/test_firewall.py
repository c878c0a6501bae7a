"""What the controller asks of the firewall, and what it tells at the end."""

import shutil
from pathlib import Path

import pytest

FIREWALL = ("site.yml", "--tags=firewall")
MONITOR = "198.51.100.7/32"
STORED = Path(__file__).parents[1] / "unit/stored"


def monitors(pool):
    asked = pool.requests("firewall")
    return {
        host: its["sets"]["monitors"] for host, its in asked.items() if "monitors" in its["sets"]
    }


@pytest.fixture(autouse=True)
def _small(pool):
    pool.set_groups(central_manager="cm1", worker="w1")


def test_a_monitor_is_in_the_central_managers_rules_the_flows_and_the_members_file(pool):
    named = "-epoolnet_monitor_networks=198.51.100.7"
    assert pool.run("playbooks/flows.yml", named).status == 0
    rows = (pool.folder / "pool-flows.csv").read_text().splitlines()
    assert [row for row in rows if "198.51" in row] == [
        "Queries to the collector,tcp,9618,monitor,central_manager,198.51.100.7,192.0.2.1"
    ]
    assert pool.run("playbooks/members.yml", named).status == 0
    run = pool.run(*FIREWALL, "-epoolnet_members_file=pool-members.json")
    assert monitors(pool) == {"cm1": [MONITOR]}
    assert "Not enforcing yet: w1, cm1." in run.output.rpartition("PLAY [")[2]


@pytest.mark.parametrize(("number", "expected"), [(1, {}), (2, {"cm1": [MONITOR]})])
def test_each_format_of_the_members_file_opens(pool, number, expected):
    shutil.copy(STORED / f"members-{number}.json", pool.folder / "members.json")
    assert pool.run(*FIREWALL, "-epoolnet_members_file=members.json").status == 0
    assert monitors(pool) == expected


def test_in_a_users_playbook_one_hosts_callers_keep_every_host_from_enforcing(pool):
    own = {"roles": ["poolnet.htcondor.pool_firewall"], "vars": {"pool_firewall_action": "Drop"}}
    assert pool.run(own, refuses_firewall="w1").failed == {"w1", "cm1"}
    assert pool.requests("firewall") == {}
    assert pool.run(own, down="w1").failed == {"w1"}


def test_every_worker_looks_for_its_callers_before_any_host_enforces(pool):
    pool.set_groups(central_manager="cm1", worker="w1 w2")
    assert pool.run(*FIREWALL, "-epool_firewall_action=drop", refuses_firewall="w2").failed == {
        "w2"
    }
    assert pool.requests("firewall") == {}
