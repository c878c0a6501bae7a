"""smoke.yml's real job."""

import pytest
from lab import jobs
from lab.faults import configured, restarted
from lab.playbooks import attempt
from lab.podman import shell, wait_for

pytestmark = pytest.mark.idle


def smoke(*options, **variables):
    before = jobs.as_user("condor_q -af ClusterId ProcId")
    run = attempt(
        "playbooks/smoke.yml", *options, **{"pool_smoke_job_user": "submitter"} | variables
    )
    assert jobs.as_user("condor_q -af ClusterId ProcId") == before
    assert not shell("submit1", "find /var/tmp -name 'poolnet*'")
    return run


def test_a_full_worker_is_not_tested_and_keeps_its_jobs():
    free = "condor_status -constraint 'PartitionableSlot && Cpus == 0' -af Machine"
    with restarted("worker2", "NUM_CPUS = 2"), jobs.sleeping(2, "worker2.pool.test"):
        wait_for("worker2 to be full", lambda: jobs.as_user(free))
        run = smoke()
    assert "worker1: A job from submit1 took a file there and back." in run.output
    assert "worker2: Not tested: it has no free slot." in run.output
    assert run.status == 0


def test_a_worker_whose_policy_refuses_the_job_is_not_tested_and_hides_no_other():
    with configured("worker1", 'START = TARGET.Owner == "nobody"'):
        run = smoke(pool_smoke_job_timeout=15, pool_smoke_job_commands={"+Site": '"$(HOME)"'})
    assert "worker1: Not tested: the negotiator gave it no slot" in run.output
    assert "worker2: A job from submit1 took" in run.output
    assert run.status == 0


def test_a_worker_that_answers_and_cannot_run_a_job_fails():
    with configured("worker1", "USER_JOB_WRAPPER = /bin/false"):
        run = smoke(pool_smoke_job_timeout=20)
    assert run.failed == {"worker1"}, run.output


def test_it_fails_when_nobody_negotiates():
    with configured("cm", "DAEMON_LIST = MASTER COLLECTOR"):
        run = smoke("--limit=worker1", pool_smoke_job_timeout=10)
    assert "worker1: no negotiator looked at the job in 10 s" in run.output
    assert run.failed == {"worker1"}


def test_an_unknown_user_is_named():
    run = smoke("--limit=worker1", pool_smoke_job_user="nosuchuser")
    assert "submit1: pool_smoke_job_user: nosuchuser is no ordinary account here." in run.output
