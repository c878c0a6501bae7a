"""Harm that no check foresees is seen, and the change undone. These jobs are meant to suffer."""

import contextlib
import shlex
import threading

import pytest
from lab import jobs, schedds
from lab.faults import configured, meanwhile
from lab.nodes import serving, wait_until_ready
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for, write
from lab.sites import SETTINGS, running_value, started_with

pytestmark = pytest.mark.idle
# By default a starter whose shadow is gone holds its slot for ten minutes.
QUICK = (
    "executable = /bin/sleep\ntransfer_executable = false\narguments = 1\njob_max_vacate_time = 1\n"
)
WRAPPER = """#!/bin/sh
[ "$1" = -classad ] || ! {condition} || kill -SEGV $$
exec /usr/sbin/condor_{program} "$@"
"""
WORKER1 = "worker1.pool.test"
REFUSE_CALLS = (
    "nft 'add table inet cut; add chain inet cut in {{ type filter hook input priority 0; }};"
    " add rule inet cut in ip saddr 10.77.0.{} tcp dport 9618 reject with tcp reset'"
)
ADMIT_CALLS = "nft delete table inet cut"
WITH_OURS = "[ -e /usr/local/sbin/poolnet-shared-port ]"


@pytest.fixture(autouse=True)
def _no_earlier_harm():
    for node, log in (("submit1", "SchedLog"), ("worker1", "StartLog")):
        shell(node, f"date '+%D %T Cleared.' > /var/log/condor/{log}")


@contextlib.contextmanager
def quick_jobs():
    folder = jobs.submit(
        f'{QUICK}max_materialize = 6\nrequirements = Machine == "{WORKER1}"\n', 2000
    )
    try:
        wait_for("jobs to run", lambda: "Job terminated" in jobs.as_user(f"cat {folder}/job.log"))
        yield
    finally:
        jobs.remove_all()


@contextlib.contextmanager
def dying(node, program, condition):
    write(node, "/usr/bin/wrapper", WRAPPER.format(condition=condition, program=program), "755")
    with configured(node, f"{program.upper()} = /usr/bin/wrapper\nMAX_SHADOW_EXCEPTIONS = 1000"):
        yield


@contextlib.contextmanager
def in_the_background(node, script, tidy):
    bounded = f"timeout 400 sh -c {shlex.quote(script)}"
    (thread := threading.Thread(target=shell, args=(node, bounded))).start()
    try:
        yield
    finally:
        thread.join()
        shell(node, tidy)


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


def test_harm_is_seen_in_the_journal_too():
    in_the_journal = started_with(["submit1"], "SCHEDD_LOG = SYSLOG\nSHADOW_LOG = SYSLOG")
    with in_the_journal, dying("submit1", "shadow", WITH_OURS), quick_jobs():
        run = attempt("site.yml", "--limit=submit1", "--tags=shared_port")
        assert_undone(run, "submit1", "job runs ended badly")


def test_harm_to_the_jobs_of_a_second_schedd_is_seen():
    spool = (f"install -d -o condor -g condor {schedds.FOLDER}", f"rm -r {schedds.FOLDER}")
    stream = f"{QUICK}{schedds.SMALL}max_materialize = 6\nqueue 2000\n"
    with (
        started_with(["submit1"], schedds.SECOND_SCHEDD, *spool),
        dying("submit1", "shadow", WITH_OURS),
        schedds.submitted(stream, schedds.SECOND),
    ):
        run = attempt("site.yml", "--limit=submit1", "--tags=shared_port")
        assert_undone(run, "submit1", "job runs ended badly")


def test_a_change_with_which_workers_cannot_call_back_is_undone():
    follow = f"until {WITH_OURS}; do sleep 0.1; done; sleep 3; {REFUSE_CALLS.format(21)}"
    with quick_jobs(), in_the_background("submit1", follow, ADMIT_CALLS):
        run = attempt("site.yml", "--limit=submit1", "--tags=shared_port")
        assert_undone(run, "submit1", "job runs ended badly")


def test_a_change_with_which_the_sites_policy_evicts_jobs_is_undone():
    with configured("worker1", "PREEMPT = $(MAX_ACCEPTS_PER_CYCLE) > 8"):
        jobs.start_sleepers(3, WORKER1)
        more = {"poolnet_condor_settings": {"MAX_ACCEPTS_PER_CYCLE": 16}}
        run = attempt("site.yml", "--limit=worker1", "--tags=sysctl", **more)
        jobs.remove_all()
        assert_undone(run, "worker1", "PREEMPT is TRUE")


@pytest.mark.parametrize("tag", ["shared_port", "sysctl"])
def test_an_edit_that_is_saved_meanwhile_does_not_block_the_undo(tag):
    ours = {"shared_port": WITH_OURS, "sysctl": "grep -qs BACKLOG /etc/condor/config.d/90-*"}[tag]
    is_late = "[ -e /tmp/harm ]"
    has_read = "[ ! -e /run/poolnet/reconfigure-due ] && [ ! -e /run/poolnet/swap.config ]"
    edit = (
        f"until {ours}; do sleep 0.1; done; sleep 1; until {has_read}; do sleep 0.1; done; sleep 1;"
        f" echo SITE_NOTE = 1 > {SETTINGS}; touch /tmp/harm"
    )
    tidy = f"rm /tmp/harm; mv {SETTINGS} /root"
    with (
        dying("submit1", "shadow", f"{{ {is_late} && {ours}; }}"),
        quick_jobs(),
        in_the_background("submit1", edit, tidy),
    ):
        run = attempt("site.yml", "--limit=submit1", f"--tags={tag}")
        assert_undone(run, "submit1", f"SITE_NOTE ({SETTINGS}, line 1). The undo could not wait")
        assert serving("submit1").kind == "stock"
        assert running_value("submit1", "SCHEDD", "SOCKET_LISTEN_BACKLOG") == "4096"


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
    # Two workers must send as many ads in a few seconds as a real pool does.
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


def test_a_worker_that_was_cut_off_already_is_not_laid_to_the_change():
    """Its runs are few before the change, and many after it."""
    elsewhere = f'{QUICK}requirements = Machine == "worker2.pool.test"\n'
    with quick_jobs(), meanwhile("submit1", REFUSE_CALLS.format(22), ADMIT_CALLS):
        first = jobs.submit(f"{elsewhere}periodic_remove = NumShadowStarts > 1\n", 1)
        wait_for("a run to fail", lambda: "aborted" in jobs.as_user(f"cat {first}/job.log"))
        ends = "grep -c 'exited with status 100' /var/log/condor/SchedLog"
        so_far = int(shell("submit1", ends))
        wait_for("others to finish", lambda: int(shell("submit1", ends)) > so_far + 30)
        more = jobs.submit(f"{elsewhere}hold = true\n", 12)
        release = "until grep -qs BACKLOG /etc/condor/config.d/90-*; do sleep 0.1; done"
        with in_the_background(
            "submit1", f"{release}; runuser -u submitter -- condor_release -all", ":"
        ):
            play("site.yml", "--limit=submit1", "--tags=sysctl")
        assert jobs.as_user(f"cat {more}/job.log").count("evicted") >= 8
        play("playbooks/remove.yml", "--limit=submit1", "--tags=sysctl")
