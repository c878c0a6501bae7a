"""For A to D: the fault, health, site.yml with its file, the same provocation, and no fault."""

import contextlib
import re

import pytest
from lab import jobs, short_jobs
from lab.cures import (
    FIVE_PORTS,
    FIXES,
    STRANGLED,
    clear_strangled,
    collectors,
    cure,
    dead_claims,
    prescribed,
    queue_waits,
    strangle,
)
from lab.faults import configured, crowd_until_accepted, meanwhile, stopped, withdraw_slot_ads
from lab.health import clear_logs, faults, fleet, health, wait_until_healthy
from lab.nodes import serving, snapshot
from lab.playbooks import attempt, play
from lab.podman import shell


def assert_healthy():
    run, report = fleet("-i", str(FIXES))
    assert report["status"] == "healthy", run.output


@pytest.fixture(autouse=True)
def _nothing_is_left():
    before = snapshot()
    yield
    assert snapshot() ^ before == set()


@pytest.mark.idle
def test_d_a_vanished_worker_holds_condor_q_once_and_briefly():
    with dead_claims():
        assert max(queue_waits(60)) >= 15
        fixes = prescribed("--limit=submit1", pool_smoke_timeout=2)
    assert fixes == {"submit1": {"poolnet_fail_fast": True}}
    cure("--limit=submit1", "--tags=firewall")
    clear_logs()
    with dead_claims():
        waits = queue_waits(40)
        result = health("submit1")
    print(f"condor_q's longest waits: {sorted(waits)[-3:]}")
    assert 1.5 < max(waits) < 5
    assert sum(each > 1.5 for each in waits) == 1
    assert faults(result) == {}
    [refused] = (each for each in result["findings"] if each["id"] == "peer_refused")
    assert set(refused["evidence"]["addresses"]) <= {"10.77.0.22", "fd77::22"}
    assert jobs.runs_on("worker2.pool.test", 60)
    play("site.yml", "--limit=submit1", "--tags=firewall")


@pytest.mark.idle
def test_c_jobs_hang_under_a_range_and_run_once_it_is_freed():
    with configured("submit1", FIVE_PORTS):
        assert strangle() < STRANGLED
        fixes = prescribed("--limit=submit1", pool_smoke_timeout=2)
        assert fixes == {"submit1": {"pool_sysctl_free_outbound_ports": True}}
        refused = attempt("site.yml", "--limit=submit1", "--tags=sysctl")
        assert "pool_sysctl_free_outbound_ports" in refused.output
        cure("--limit=submit1", "--tags=sysctl")
        assert jobs.copy_files(10) == 10
        inbound = shell("submit1", "condor_config_val -subsystem SCHEDD IN_LOWPORT IN_HIGHPORT")
        assert inbound.split() == ["9600", "9604"]
        clear_strangled()
        wait_until_healthy("submit1")
    play("site.yml", "--limit=submit1", "--tags=sysctl")


def test_b_updates_that_swamp_a_paused_collector_go_to_its_children():
    def provoke():
        with stopped("cm", "-o condor_collecto"):
            crowd_until_accepted("worker2")

    play("site.yml", "--limit=cm", "--tags=shared_port", shared_port_implementation="stock")
    provoke()
    assert prescribed("--limit=cm") == {"cm": {"pool_collector_children": 2}}
    cure("--tags=collector", shared_port_implementation="stock")
    assert collectors() >= {"collector1", "collector2"}
    clear_logs()
    provoke()
    assert_healthy()
    play("site.yml", "--tags=collector,shared_port")
    assert collectors() <= {"collector"}


def ports_of_ten_new_jobs():
    """Not of the short ones, whose claims are older."""
    with jobs.sleeping(10):
        cluster = jobs.as_user("condor_q -limit 1 -af ClusterId")
        shadows = shell("submit1", f"pgrep -f 'condor_shado[w].* {cluster}[.]'").split()
        calls = shell("submit1", "ss -Htnp state established dport = 9618")
        assert len(shadows) == 10
        return sum(f"pid={pid}," in calls for pid in shadows)


@contextlib.contextmanager
def ad_of_a_slot_that_has_gone():
    """As when a slot's last update reaches the collector after its withdrawal."""
    real = "condor_status -long -limit 1 -constraint 'Machine == \"worker2.pool.test\"'"
    name = 'Name = "slot1_99@worker2.pool.test"'
    more = f"'{name}' 'State = \"Claimed\"' 'Requirements = false' 'ClassAdLifetime = 900'"
    shell("cm", f"({real} | grep .; printf '%s\\n' {more}) | condor_advertise UPDATE_STARTD_AD")
    try:
        yield
    finally:
        withdraw_slot_ads(name.replace("=", "=="))


def test_a_with_brokers_a_job_holds_no_port_and_workers_take_jobs_both_ways():
    few = "sysctl -w net.ipv4.ip_local_reserved_ports={}"
    with meanwhile("submit1", few.format("1024-50000"), few.format(9618)):
        assert ports_of_ten_new_jobs() == 10
        fixes = prescribed("--limit=submit1")
        assert fixes == {f"worker{n}": {"pool_collector_ccb": True} for n in (1, 2)}
        cure()
        assert ports_of_ten_new_jobs() == 0
        assert_healthy()
    short_jobs.start()  # One stream does not last for both moves.
    with ad_of_a_slot_that_has_gone():
        assert "CCBID" in shell("cm", "condor_status slot1_99@worker2.pool.test -af MyAddress")
        run = play("site.yml")
    assert not re.search("stays registered|was kept", run.output), run.output
    assert [serving(each).kind for each in ("worker1", "worker2")] == ["python"] * 2
    assert ports_of_ten_new_jobs() == 10
