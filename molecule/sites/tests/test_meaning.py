"""Our settings keep the meaning of the site's."""

import time

import pytest
from lab import jobs
from lab.cures import reports_to
from lab.faults import configured, withdraw_slot_ads
from lab.health import faults, health
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for, write
from lab.sites import busy, running_value, started_with

REMOVE = "playbooks/remove.yml"
FAULT = "/etc/condor/config.d/95-fault.config"
WORKER1 = "worker1.pool.test"
ADS = 2000


def heard_from(since):
    fresh = f"condor_status -constraint 'LastHeardFrom > {since:.0f}' -af Machine"
    return set(shell("cm", fresh).split())


def test_an_added_list_adds_to_the_one_that_htcondor_fell_back_on():
    added = {"ALLOW_ADVERTISE_STARTD": "$(ALLOW_ADVERTISE_STARTD) *.cloud.example.org"}
    only = ("--limit=cm", "--tags=sysctl")
    play("site.yml", *only, poolnet_condor_settings=added)
    allowed = running_value("cm", "COLLECTOR", "ALLOW_ADVERTISE_STARTD")
    fallen_back_on = running_value("cm", "COLLECTOR", "ALLOW_DAEMON")
    assert "condor@" in fallen_back_on
    assert allowed == f"{fallen_back_on} *.cloud.example.org"
    now = time.time()
    wait_for("both workers' updates", lambda: len(heard_from(now)) == 2, 30)
    assert not play("site.yml", *only, poolnet_condor_settings=added).changed
    shutting_out = {"COLLECTOR_REQUIREMENTS": f'TARGET.Machine != "{WORKER1}"'}
    run = attempt("site.yml", *only, poolnet_condor_settings=shutting_out)
    assert f"the collector would drop {WORKER1}. Nothing was changed." in run.output
    play(REMOVE, *only)


def test_child_collectors_change_nothing_that_is_built_on_collector_host():
    built_on = "TRUST_DOMAIN = $(COLLECTOR_HOST)\nALLOW_NEGOTIATOR = condor@$(COLLECTOR_HOST)"
    children = {"pool_collector_children": 1}
    with configured("worker1", built_on):
        play("site.yml", "--tags=collector", **children)
        assert "sock=collector1" in reports_to("worker1")
        for daemon in ("MASTER", "STARTD"):
            assert running_value("worker1", daemon, "TRUST_DOMAIN") == "cm.pool.test"
            assert running_value("worker1", daemon, "ALLOW_NEGOTIATOR") == "condor@cm.pool.test"
        assert not play("site.yml", "--tags=collector", **children).changed

        # Our copy hides a later edit from the daemons, so it must not go unnoticed.
        shell("worker1", f"sed -i 's/^ALLOW_NEGOTIATOR.*/& x.test/' {FAULT}")
        run = attempt("site.yml", "--tags=collector", **children)
        assert f"ALLOW_NEGOTIATOR ({FAULT}, line 2)" in run.output
        shell("worker1", "condor_reconfig; sleep 1")
        assert "ALLOW_NEGOTIATOR" in faults(health("worker1", since="5s"))["drift"]["summary"]
        play("site.yml", "--tags=collector", **children)
        assert running_value("worker1", "STARTD", "ALLOW_NEGOTIATOR").endswith(" x.test")
        play(REMOVE, "--tags=collector")


def test_a_burst_of_ads_all_pass_through_a_child():
    play("site.yml", "--tags=collector", "--limit=cm", pool_collector_children=1)
    slot = shell("worker1", "condor_status -long -limit 1")
    ads = (f'{slot}\nName = "burst{n}@test"\nState = "Owner"\nStart = false\n' for n in range(ADS))
    write("worker1", "/root/ads", "\n".join(ads))
    child, burst = "-pool 'cm.pool.test?sock=collector1'", 'regexp("^burst", Name)'
    shell("worker1", f"condor_advertise {child} -multiple -tcp UPDATE_STARTD_AD /root/ads")

    def at_the_top():
        return len(shell("cm", f"condor_status -constraint '{burst}' -af Name").split())

    try:
        wait_for(f"{ADS} ads at the top", lambda: at_the_top() == ADS, 30)
    finally:
        withdraw_slot_ads(burst)
        play(REMOVE, "--tags=collector")


def test_children_are_refused_where_a_policy_tests_who_sent_an_ad():
    with configured("cm", "NEGOTIATOR_SLOT_CONSTRAINT = AuthenticatedIdentity =!= undefined"):
        run = attempt("site.yml", "--tags=collector", pool_collector_children=1)
        assert f"NEGOTIATOR_SLOT_CONSTRAINT ({FAULT}, line 1) tests" in run.output


@pytest.mark.idle
def test_a_drain_holds_for_a_slot_type_with_a_policy_of_its_own():
    policy = (
        "SLOT_TYPE_1 = 100%\nSLOT_TYPE_1_PARTITIONABLE = True\nNUM_SLOTS_TYPE_1 = 1\n"
        "SLOT_TYPE_1_START = True\nSLOT_TYPE_1_CLAIM_WORKLIFE = 3600\n"
        "MAXJOBRETIREMENTTIME = $(CLAIM_WORKLIFE)"
    )
    with started_with(["worker1"], policy), busy(), jobs.sleeping(1, WORKER1):
        run = attempt(
            "playbooks/retire.yml", poolnet_retire_hosts="worker1", poolnet_drain_timeout=16
        )
        assert "It still has 1 job," in run.output
        assert not jobs.runs_on(WORKER1, 10)
        assert running_value("worker1", "STARTD", "MAXJOBRETIREMENTTIME") == "86400"
        play(REMOVE, "--limit=worker1", "--tags=shared_port")


def test_a_limit_that_the_site_raises_later_is_not_held_down():
    only = ("--limit=submit1", "--tags=sysctl")
    play("site.yml", *only)
    assert running_value("submit1", "SCHEDD", "SOCKET_LISTEN_BACKLOG") == "16384"
    shell("submit1", "echo SOCKET_LISTEN_BACKLOG = 60000 > /etc/condor/config.d/20-more.conf")
    play("site.yml", *only)
    assert running_value("submit1", "SCHEDD", "SOCKET_LISTEN_BACKLOG") == "60000"
    shell("submit1", "mv /etc/condor/config.d/20-more.conf /root; condor_reconfig; sleep 1")
    play(REMOVE, *only)
