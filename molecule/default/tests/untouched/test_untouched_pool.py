"""Before site.yml has ever run. Its jobs, long and short, run on through the takeover."""

import pytest
from lab import jobs
from lab.nodes import serving, snapshot
from lab.playbooks import attempt, play
from lab.pool import POOL, can_connect

SHORT_JOBS_ON_A_WORKER = 2
EVERY_NODE = {node.name for node in POOL}


@pytest.fixture(scope="module", autouse=True)
def _long_jobs():
    jobs.start_sleepers(6, "worker2.pool.test")


def test_check_mode_shows_every_change_and_makes_none():
    before, daemons = snapshot(), [serving(name) for name in EVERY_NODE]
    run = play("site.yml", "--check", "--diff")
    assert run.changed == EVERY_NODE
    for line in (
        "+SHARED_PORT = /usr/local/sbin/poolnet-shared-port",
        "+tcp 9618: record all others",
        "+pool: fd77::21",
        "+net.core.somaxconn = 16384",
        "submit1: would set net.core.somaxconn to 16384 (was 4096)",
    ):
        assert line in run.output
    assert snapshot() == before
    assert [serving(name) for name in EVERY_NODE] == daemons


def test_one_bad_value_stops_the_run_before_any_node_changes():
    before = snapshot()
    bad = "{{ '10.77.0.300/24' if inventory_hostname == 'cm' else [] }}"
    run = attempt("site.yml", poolnet_trusted_networks=bad)
    assert run.failed == {"cm"}
    assert "cm: poolnet_trusted_networks: '10.77.0.300/24' is not an address" in run.output
    assert snapshot() == before


def test_the_smoke_test_works_with_stock():
    assert {serving(name)[0] for name in EVERY_NODE} == {"stock"}
    assert not play("playbooks/smoke.yml").changed


def test_an_outsider_gets_in():
    assert all(can_connect("gate", address) for node in POOL for address in (node.ipv4, node.ipv6))
