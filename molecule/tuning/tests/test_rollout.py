"""The model against real jobs, and a rollout, interruptions and a removal around those jobs."""

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl import model
from lab import jobs, measure
from lab.interrupt import kill_run
from lab.nodes import serving, snapshot
from lab.playbooks import attempt, play
from lab.pool import POOL, can_connect, wait_until_formed

EVERY_NODE = {node.name for node in POOL}
JOBS = 40


@pytest.mark.idle
def test_the_model_covers_what_running_jobs_use():
    wait_until_formed()
    idle = measure.usage()
    for size in (10, JOBS):
        with jobs.sleeping(size):
            each = measure.for_each_job(idle, measure.usage(), size)
        print(f"for each of {size} jobs: {each}")
        assert 0.9 <= each.ports <= model.PORTS_PER_JOB
        assert each.schedd_descriptors <= model.SCHEDD_DESCRIPTORS_PER_JOB
        assert 1 <= each.shadow_files <= model.SYSTEM_FILES_PER_JOB


@pytest.mark.idle("worker1")
def test_a_canary_that_fails_the_smoke_test_stops_the_rollout(nodes, start):
    fault = (
        "nft 'add table inet fault;"
        " add chain inet fault out { type filter hook output priority 0; };"
        " add rule inet fault out ip daddr 10.77.0.10 tcp dport 9618 tcp flags syn reject'"
    )
    nodes["worker1"].check_output(fault)
    run = attempt("site.yml", poolnet_batches="1, 50%", pool_smoke_timeout=3)
    nodes["worker1"].check_output("nft delete table inet fault")
    assert run.failed == run.changed == {"worker1"}
    assert {name for name, _line in snapshot() ^ start} == {"worker1"}


@pytest.mark.parametrize(
    "sign", ["test -e /var/lib/poolnet/sysctl.json", "ls /run/poolnet/poolnet-rollback-*"]
)
def test_a_run_that_is_killed_half_way_is_finished_by_the_next(nodes, sign):
    kill_run("site.yml", node="worker2", when=sign)
    assert play("site.yml", "--limit=worker2").changed == {"worker2"}
    assert serving("worker2").kind == "python"
    assert not can_connect("gate", "10.77.0.22")
    assert not nodes["worker2"].file("/run/poolnet").exists


def test_a_rollout_in_batches_and_its_removal_disturb_no_job(start):
    with jobs.sleeping(JOBS):
        play("site.yml", poolnet_batches=[1, "50%"], poolnet_nat_idle_timeout=240)
        assert {serving(name).kind for name in EVERY_NODE} == {"python"}
        converged = snapshot()
        assert play("playbooks/remove.yml", "--check", "--diff").changed == EVERY_NODE
        assert snapshot() == converged
        play("playbooks/remove.yml")
        assert jobs.running() == JOBS
    assert {serving(name).kind for name in EVERY_NODE} == {"stock"}
    assert snapshot() == start
