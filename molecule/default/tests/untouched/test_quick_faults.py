"""The fastest rows of the faults scenario's table, and the real job of the smoke test."""

import pytest
from lab import jobs
from lab.fault_table import FAULTS
from lab.health import clear_logs
from lab.judge import check_fault
from lab.playbooks import play

SHORT_JOBS_ON_A_WORKER = 2


@pytest.mark.idle("worker1")
@pytest.mark.parametrize("name", ["wrong_collector_port", "no_credentials"])
def test_health_agrees_with_a_real_job(name):
    clear_logs()
    check_fault(name, FAULTS[name])


def test_the_smoke_test_runs_a_job_on_a_busy_pool_and_leaves_none():
    run = play("playbooks/smoke.yml", pool_smoke_job_user="submitter")
    assert "worker1, worker2: A job from submit1 took a file there and back." in run.output
    assert "poolnet" not in jobs.as_user("condor_q -af JobBatchName")
