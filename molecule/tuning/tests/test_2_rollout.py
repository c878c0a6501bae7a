"""The model against real jobs, and a rollout, interruptions and a removal around those jobs."""

import os
import signal
import subprocess
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_sysctl import model
from lab import jobs, measure
from lab.playbooks import PROJECT, attempt, environment, play
from lab.pool import INVENTORY, POOL, can_connect, wait_until_formed

EVERY_NODE = {node.name for node in POOL}
JOBS = 40


@pytest.fixture(scope="module", autouse=True)
def start(snapshot):
    return snapshot()


def test_the_model_covers_what_running_jobs_use():
    wait_until_formed()
    idle, running = measure.usage(), 0
    for size in (10, JOBS):
        jobs.start_sleepers(size - running)
        running = size
        each = measure.for_each_job(idle, measure.usage(), size)
        print(f"for each of {size} jobs: {each}")
        assert 0.9 <= each.ports <= model.PORTS_PER_JOB
        assert each.schedd_descriptors <= model.SCHEDD_DESCRIPTORS_PER_JOB
        assert 1 <= each.shadow_files <= model.SYSTEM_FILES_PER_JOB


def test_a_canary_that_fails_the_smoke_test_stops_the_rollout(nodes, start, snapshot):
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
    ("sign", "module"),
    [
        ("test -e /var/lib/poolnet/sysctl.json", "_pool_sysctl"),
        ("grep -qs NEW_BINARY_DELAY /etc/condor/config.d/*", "_shared_port"),
        ("ls /run/poolnet/poolnet-rollback-*", "_pool_firewall"),
    ],
)
def test_a_run_that_is_killed_half_way_is_finished_by_the_next(nodes, serving, sign, module):
    worker = nodes["worker2"]
    play("playbooks/remove.yml", "--limit=worker2")
    command = ["ansible-playbook", "-i", str(INVENTORY), "site.yml", "--limit=worker2"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, cwd=PROJECT, env=environment(), process_group=0, **quiet) as run:
        watch = f"until {sign}; do sleep 0.002; done; pkill -KILL -u root -fx /usr/bin/python3"
        killed = worker.run("timeout 60 sh -c %s", watch)
        os.killpg(run.pid, signal.SIGKILL)
    assert killed.succeeded, f"{module} was not caught at work"
    time.sleep(2)
    assert play("site.yml", "--limit=worker2").changed == {"worker2"}
    assert serving("worker2")[0] == "python"
    assert worker.check_output("condor_config_val -master MASTER_NEW_BINARY_DELAY") == "120"
    assert not can_connect("gate", "10.77.0.22")
    assert not worker.file("/run/poolnet").exists


def test_a_rollout_in_batches_and_its_removal_disturb_no_job(start, snapshot, serving):
    play("site.yml", poolnet_batches=[1, "50%"], poolnet_nat_idle_timeout=240)
    assert {serving(name)[0] for name in EVERY_NODE} == {"python"}
    converged = snapshot()
    assert play("playbooks/remove.yml", "--check", "--diff").changed == EVERY_NODE
    assert snapshot() == converged
    play("playbooks/remove.yml")
    assert {serving(name)[0] for name in EVERY_NODE} == {"stock"}
    assert snapshot() == start
    assert jobs.running() == JOBS
    assert jobs.disturbances() == []
    assert not play("playbooks/smoke.yml").changed
