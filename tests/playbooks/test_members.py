"""Runs that see only a part of the pool."""

import json

import pytest

WITH_FILE = "-epoolnet_members_file=pool-members.json"
CURES = {"pool_collector_children": 4, "pool_collector_ad_lifetime": 700}


def asked_of_each_host(pool):
    modules = ("sysctl", "firewall", "collector")
    asked = {module: pool.requests(module) for module in modules}
    for request in asked["firewall"].values():
        del request["is_whole_pool"]
    return {(module, host): each[host] for module, each in asked.items() for host in each}


def keep_only(pool, names):
    inventory = json.loads((pool.folder / "hosts.yml").read_text())
    for group in inventory["all"]["children"].values():
        group["hosts"] = {host: its for host, its in group["hosts"].items() if host in names}
    pool.write("part.yml", inventory)


@pytest.mark.parametrize("part", [("w1", "w3"), ("cm2", "s1", "w2")])
def test_a_slice_asks_of_its_hosts_what_the_whole_inventory_does(pool, part):
    pool.write("group_vars/central_manager.yml", CURES)
    assert pool.run("playbooks/members.yml").status == 0
    assert pool.calls() == []
    assert pool.run("site.yml", "--skip-tags=smoke", "--limit", ",".join(part)).status == 0
    whole = asked_of_each_host(pool)
    keep_only(pool, part)
    (pool.folder / "part.yml").replace(pool.folder / "hosts.yml")
    assert pool.run("site.yml", "--skip-tags=smoke", WITH_FILE).status == 0
    assert asked_of_each_host(pool) == whole


def test_without_the_file_lost_peers_stop_the_run_before_any_change(pool):
    assert pool.run("site.yml", refuses_firewall="s2").failed == {"s2"}
    assert all(
        is_survey or "paths" in its or "command" in its for _, its, is_survey in pool.calls()
    )


@pytest.mark.parametrize("text", [None, '{"format": 1, "gro', '{"format": 2}', "[]"])
def test_a_file_that_is_missing_or_not_whole_is_refused(pool, text):
    if text:
        pool.write("pool-members.json", text)
    run = pool.run("site.yml", WITH_FILE)
    assert "Export it with members.yml" in run.output
    assert (run.status, pool.calls()) == (2, [])
