"""The cures that are settings and rules, applied and undone under short jobs."""

import pytest
from lab import jobs
from lab.callers import call_as_a_blocked_schedd
from lab.cures import collectors, reports_to
from lab.faults import configured, dropping
from lab.health import health
from lab.nodes import snapshot
from lab.playbooks import attempt, handoff, play
from lab.podman import shell, wait_for

COLLECTOR = ("site.yml", "--tags=collector")
DOWN = "{{ 2222 if inventory_hostname == 'worker2' else 22 }}"
ALL_ON = {
    "poolnet_fail_fast": "yes",
    "poolnet_condor_settings": {"max_accepts_per_cycle": "20", "ALLOW_READ": "$(ALLOW_READ) *"},
    "pool_sysctl_free_outbound_ports": True,
    "pool_collector_children": "2",
    "pool_collector_query_workers": 6,
    "pool_collector_ad_lifetime": 120,
    "pool_collector_update_interval": 20,
}


def test_all_at_once_as_check_mode_says_and_remove_takes_them_away():
    with configured("submit1", "LOWPORT = 20000\nHIGHPORT = 20999"):
        before = snapshot()
        planned = play("site.yml", "--check", **ALL_ON)
        assert snapshot() == before
        done = play("site.yml", **ALL_ON)
        made = {(node, line.split()[-1]) for node, line in snapshot() - before if " /" in line}
        assert len(made) > 8
        for _node, path in made:
            is_bookkeeping = ".wants/" in path or path.endswith("/dropins.json")
            assert is_bookkeeping or f"would create {path}" in planned.output, planned.output
        assert done.changed == planned.changed
        names = "CLASSAD_LIFETIME COLLECTOR_QUERY_WORKERS MAX_ACCEPTS_PER_CYCLE"
        assert shell("cm", f"condor_config_val -collector {names}").split() == ["120", "6", "20"]
        assert [health(node)["status"] for node in ("submit1", "worker1")] == ["healthy"] * 2
        assert play("site.yml", **ALL_ON).changed == set()
        play("playbooks/remove.yml")
        assert [each for each in snapshot() if "poolnet" in each[1]] == []
        assert collectors() <= {"collector"}
    assert "pending" not in play("site.yml").output


def test_a_child_stays_until_the_worker_that_was_down_has_left_it():
    play(*COLLECTOR, pool_collector_children=4)
    child = reports_to("worker2").partition("sock=")[2]
    run = attempt(*COLLECTOR, ansible_port=DOWN)
    assert f"{child} was kept, as it may be in use by worker2" in run.output
    assert child in collectors()
    assert reports_to("worker1") == "cm.pool.test"
    assert jobs.runs_on("worker2.pool.test", 60)
    play(*COLLECTOR)
    wait_for("the children to go", lambda: collectors() <= {"collector"})


def test_a_child_that_was_taken_away_is_no_longer_probed():
    def probed():
        result = handoff("submit1", peers="cm.pool.test")
        assert result["exit"] == 0, result["msg"]
        return {each["endpoint"] for each in result["probes"] if "collector" in each["endpoint"]}

    play(*COLLECTOR, pool_collector_children=2)
    wait_for("their ads", lambda: probed() == {"collector", "collector1", "collector2"})
    play(*COLLECTOR, pool_collector_children=1)
    assert probed() == {"collector", "collector1"}
    play(*COLLECTOR)
    assert probed() == {"collector"}


def test_what_cannot_work_is_refused_before_any_change():
    run = attempt(
        *COLLECTOR, "--limit=cm", pool_collector_query_workers=999, poolnet_pool_size=5000
    )
    assert "cm: pool_collector_query_workers is 999, and each can grow to" in run.output
    run = attempt(*COLLECTOR, "--limit=cm", pool_collector_update_interval=600)
    assert "Set pool_collector_ad_lifetime to 1200 or more" in run.output
    settings = {"DAEMON_LIST": "MASTER"}
    with jobs.sleeping(1, "worker1.pool.test"):
        run = attempt("site.yml", "--limit=worker1", poolnet_condor_settings=settings)
    assert "a change of DAEMON_LIST could end the jobs that run here" in run.output


@pytest.fixture
def failing_fast():
    play("site.yml", "--limit=submit1", "--tags=firewall", poolnet_fail_fast=True)
    yield
    play("site.yml", "--limit=submit1", "--tags=firewall")


@pytest.mark.idle("worker2")
@pytest.mark.usefixtures("failing_fast")
def test_fail_fast_harms_no_job_in_a_swap_or_on_a_worker_that_comes_back():
    swap = ("site.yml", "--limit=worker1,cm", "--tags=shared_port")
    play(*swap, shared_port_implementation="stock")
    play(*swap)
    with jobs.sleeping(2, "worker2.pool.test"):
        with dropping("worker2", 'iif != "lo" meta l4proto tcp'):
            assert call_as_a_blocked_schedd("submit1", "10.77.0.22") == "refused"
        assert jobs.runs_on("worker2.pool.test", 60)
