"""What the playbooks ask of each host for the cures, and in which order."""

import pytest
import yaml

RETIRE = "playbooks/retire.yml"


def test_children_start_before_any_worker_is_pointed_and_stop_after_the_last(pool):
    pool.write("group_vars/central_manager.yml", {"pool_collector_children": " 2"})
    pool.write("host_vars/w3.yml", {"pool_collector_ccb": "yes"})
    assert pool.run("site.yml", "--tags=collector").status == 0
    taken = pool.steps("collector")
    assert [given["step"] for _host, given in taken[:5]] == ["provide"] * 2 + ["point"] * 3
    assert {given["step"] for _host, given in taken[5:]} == {"settle"}
    endpoints = {host: given["endpoints"] for host, given in taken}
    assert endpoints["cm2"] == ["collector1", "collector2", "collectorCCB"]
    assert [len(endpoints[host]) for host in ("w1", "w3")] == [1, 2]


def test_an_ad_that_would_expire_between_updates_stops_the_run_on_the_controller(pool):
    done = pool.run(
        "site.yml", "-e", "pool_collector_ad_lifetime=60 pool_collector_update_interval=45"
    )
    assert "Set pool_collector_ad_lifetime to 90 or more" in done.output
    assert pool.calls() == []


@pytest.mark.parametrize(
    "options", [(), *(("-e", f"poolnet_retire_hosts={n}") for n in ("worker", "w*", "w1,s1"))]
)
def test_only_workers_that_are_named_outright_are_retired(pool, options):
    done = pool.run(RETIRE, *options)
    assert "poolnet_retire_hosts: " in done.output
    assert pool.calls() == []


def test_a_dead_worker_is_let_go_but_not_an_address_that_another_has(pool):
    pool.write("host_vars/w1.yml", {"poolnet_addresses": "198.51.100.1,198.51.100.9"})
    pool.write("host_vars/w2.yml", {"poolnet_addresses": "198.51.100.9"})
    assert pool.run(RETIRE, "-e", "poolnet_retire_hosts=w1,w3", down="w1").status == 0
    assert {host for host, _given in pool.steps("drain")} == {"w3", "s1", "s2", "cm1", "cm2"}
    leaving = ["198.51.100.1/32", f"{pool.addresses['w3']}/32"]
    assert [given["leaving"] for given in pool.requests("firewall").values()] == [leaving] * 4


def test_health_adds_nothing_to_a_file_of_fixes_that_is_in_use(pool):
    assert pool.run("playbooks/health.yml").status == 0
    before = (pool.folder / "pool-fixes.yml").read_text()
    pool.run("playbooks/health.yml", "-i", "pool-fixes.yml", freezes="s1")
    assert (pool.folder / "pool-fixes.yml").read_text() == before
    offered = yaml.safe_load((pool.folder / "pool-fixes.new.txt").read_text())
    assert offered == {"all": {"hosts": {"s1": {"poolnet_fail_fast": True}}}}
    pool.run("playbooks/health.yml", freezes="s1")
    pool.run("site.yml", "-i", "pool-fixes.yml", "--tags=firewall", "--limit=submit")
    asked = {host: given["fail_fast"] for host, given in pool.requests("firewall").items()}
    assert asked == {"s1": True, "s2": False}
