"""Our reconfig applies our change, and nobody else's."""

import threading

import pytest
from lab import jobs
from lab.faults import configured
from lab.health import faults, health
from lab.nodes import serving, snapshot
from lab.playbooks import attempt, play
from lab.podman import shell
from lab.pool import POOL
from lab.sites import SETTINGS, edited, reconfigs, running_value

REMOVE = "playbooks/remove.yml"
PREEMPT = "use POLICY : Preempt_if_Runtime_Exceeds(5)"
WORKER1 = "worker1.pool.test"


def assert_refused(run, name, file=SETTINGS):
    assert run.failed == {"worker1"}, run.output
    assert run.status == 2
    assert f"{name} ({file}" in run.output
    assert "run condor_reconfig" in run.output


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (PREEMPT, "PREEMPT"),
        ("UPDATE_INTERVAL = 5 min", "UPDATE_INTERVAL"),
        ("if $(IsStartd)\nSUSPEND = True\nendif", "SUSPEND"),
    ],
    ids=["policy", "crash", "for-one-daemon"],
)
def test_a_host_with_a_waiting_edit_is_named_and_left_as_it_is(edit, name):
    with jobs.sleeping(2, WORKER1), edited("worker1", edit):
        before = (snapshot(POOL[2:3]), reconfigs("worker1"))
        for options in (["--check"], []):
            assert_refused(attempt("site.yml", "--limit=worker1", *options), name)
        assert (snapshot(POOL[2:3]), reconfigs("worker1")) == before
        assert name in faults(health("worker1", since="5s"))["edits_waiting"]["summary"]


def test_the_other_hosts_go_on():
    with edited("worker1", PREEMPT):
        run = attempt("site.yml", "--limit=worker", "--tags=shared_port")
        assert_refused(run, "PREEMPT")
        assert "run again for: worker1" in run.output
        assert [serving(each).kind for each in ("worker1", "worker2")] == ["stock", "python"]
    play(REMOVE, "--limit=worker2")


def test_no_cure_drain_or_removal_applies_one():
    only = "--limit=worker1"
    play("site.yml", only)
    with jobs.sleeping(2, WORKER1), edited("worker1", PREEMPT):
        before = (snapshot(POOL[2:3]), reconfigs("worker1"))
        run = play("site.yml", only)
        assert (run.changed, "PREEMPT (" in run.output) == (set(), True)
        for cure in (
            {"poolnet_condor_settings": {"MAX_ACCEPTS_PER_CYCLE": 16}},
            {"poolnet_nat_idle_timeout": 240},
            {"pool_collector_update_interval": 60},
        ):
            assert_refused(attempt("site.yml", only, **cure), "PREEMPT")
        assert_refused(attempt(REMOVE, only), "PREEMPT")
        run = attempt("playbooks/retire.yml", poolnet_retire_hosts="worker1")
        assert f"PREEMPT ({SETTINGS}" in run.output
        assert (snapshot(POOL[2:3]), reconfigs("worker1")) == before
    play(REMOVE, only)


def test_a_deleted_line_is_an_edit_and_a_comment_or_a_move_is_none():
    fault = "/etc/condor/config.d/95-fault.config"
    only = ("--limit=worker1", "--tags=shared_port")
    settings = "UPDATE_OFFSET = 0\nSITE_NOTE @=end\n a\n b\n@end\nDICE = $RANDOM_INTEGER(1,9999)"
    with configured("worker1", f"{settings}\nSTARTD.DICE = 4\nKILL = False || False"):
        shell("worker1", f"cp {fault} /root/kept; sed -i /^KILL/d {fault}")
        assert_refused(attempt("site.yml", *only), "KILL", f"no longer in {fault}")
        shell("worker1", f"echo '# Moved.' > {fault}; touch /etc/condor/condor_config")
        with edited("worker1", "# A comment.\n" + shell("worker1", "cat /root/kept")):
            play("site.yml", *only)
            play(REMOVE, *only)


def test_an_edit_that_is_saved_in_mid_swap_is_not_applied():
    def save():
        held = "until nft list table inet poolnet_swap > /dev/null 2>&1; do sleep 0.01; done"
        shell("worker1", f"timeout 100 sh -c '{held}'; echo '{PREEMPT}' > {SETTINGS}")

    only = ("--limit=worker1", "--tags=shared_port")
    with jobs.sleeping(2, WORKER1):
        (someone := threading.Thread(target=save)).start()
        run = attempt("site.yml", *only)
        someone.join()
        assert_refused(run, "PREEMPT")
        assert running_value("worker1", "STARTD", "PREEMPT").lower() == "false"
        assert jobs.runs_on(WORKER1, 60)
        shell("worker1", f"mv {SETTINGS} /root")
        play("site.yml", *only)
        assert not play("site.yml", *only).changed
        play(REMOVE, *only)


def test_a_master_that_does_not_tell_is_judged_by_the_times_of_its_files():
    tuned = {"poolnet_nat_idle_timeout": 240}
    only = ("--limit=worker1", "--tags=sysctl")
    with configured(
        "worker1", "SEC_READ_AUTHENTICATION = REQUIRED\nSEC_READ_AUTHENTICATION_METHODS = KERBEROS"
    ):
        with edited("worker1", PREEMPT):
            run = attempt("site.yml", *only, **tuned)
            assert run.failed == {"worker1"}
            assert f"{SETTINGS}" in run.output
            assert "does not tell its settings" in run.output
        shell("worker1", "systemctl reload condor; sleep 1")
        play("site.yml", *only, **tuned)
        play(REMOVE, *only)
