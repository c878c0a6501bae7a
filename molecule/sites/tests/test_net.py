"""Harm that no check foresees is seen, and the change undone. These jobs are meant to suffer."""

import contextlib

import pytest
from lab import jobs
from lab.faults import configured
from lab.nodes import serving, wait_until_ready
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for, write
from lab.sites import running_value

pytestmark = pytest.mark.idle
QUICK = (
    "executable = /bin/sleep\ntransfer_executable = false\narguments = 1\njob_max_vacate_time = 1\n"
)
WRAPPER = """#!/bin/sh
[ "$1" = -classad ] || ! {condition} || kill -SEGV $$
exec /usr/sbin/condor_{program} "$@"
"""
WORKER1 = "worker1.pool.test"
WITH_OURS = "[ -e /usr/local/sbin/poolnet-shared-port ]"


@contextlib.contextmanager
def quick_jobs():
    folder = jobs.submit(
        f'{QUICK}max_materialize = 6\nrequirements = Machine == "{WORKER1}"\n', 2000
    )
    try:
        wait_for("jobs to run", lambda: "Job executing" in jobs.as_user(f"cat {folder}/job.log"))
        yield
    finally:
        jobs.remove_all()


@contextlib.contextmanager
def dying(node, program, condition):
    write(node, "/usr/bin/wrapper", WRAPPER.format(condition=condition, program=program), "755")
    with configured(node, f"{program.upper()} = /usr/bin/wrapper\nMAX_SHADOW_EXCEPTIONS = 1000"):
        yield


def assert_undone(run, host, seen):
    assert run.failed == {host}, run.output
    assert seen in run.output
    assert "So it was undone on this host" in run.output


@pytest.mark.parametrize(("node", "program"), [("submit1", "shadow"), ("worker1", "starter")])
def test_a_change_with_which_jobs_die_is_undone_and_the_rollout_stops(node, program):
    with dying(node, program, WITH_OURS), quick_jobs():
        run = attempt("site.yml", f"--limit={node},cm", "--tags=shared_port")
        assert_undone(run, node, "job runs ended badly")
        assert {serving(each).kind for each in (node, "cm")} == {"stock"}
        assert jobs.runs_on(WORKER1, 90)


def test_a_change_that_crashes_a_daemon_is_undone():
    with configured("worker1", "UPDATE_INTERVAL = 10 $(NEGOTIATOR_SLOT_CONSTRAINT)"):
        fatal = {"poolnet_condor_settings": {"NEGOTIATOR_SLOT_CONSTRAINT": "Cpus > 0"}}
        run = attempt("site.yml", "--limit=worker1", "--tags=sysctl", **fatal)
        assert_undone(run, "worker1", "the startd stopped by itself")
        wait_until_ready("worker1")
        assert jobs.runs_on(WORKER1, 90)


def test_a_change_that_takes_a_worker_out_of_the_collector_is_undone():
    elsewhere = {"poolnet_condor_settings": {"COLLECTOR_HOST": "worker2.pool.test:9"}}
    with jobs.sleeping(1, WORKER1):
        run = attempt("site.yml", "--limit=worker", "--tags=sysctl", poolnet_batches=1, **elsewhere)
        assert_undone(run, "worker1", "no ad of the startd reached the collector")
        assert "worker2" not in run.changed
        assert running_value("worker1", "STARTD", "COLLECTOR_HOST") == "cm.pool.test"


def test_a_change_that_has_the_collector_refuse_its_pool_is_undone():
    nobody = {"poolnet_condor_settings": {"ALLOW_ADVERTISE_STARTD": "nobody.pool.test"}}
    with configured("worker1", "UPDATE_INTERVAL = 2"):
        run = attempt("site.yml", "--limit=cm", "--tags=sysctl", **nobody)
        assert_undone(run, "cm", "the collector began to refuse worker")
    assert jobs.runs_on(WORKER1, 60)


def test_jobs_that_were_dying_already_are_not_laid_to_the_change():
    with dying("submit1", "shadow", "[ $(($$ % 2)) = 0 ]"), quick_jobs():
        deaths = "tail -200 /var/log/condor/SchedLog | grep -c 'died with' || true"
        wait_for("shadows to die", lambda: int(shell("submit1", deaths)) >= 8)
        play("site.yml", "--limit=submit1", "--tags=sysctl")
        play("playbooks/remove.yml", "--limit=submit1", "--tags=sysctl")
