"""Upgrades, broken files and settings that we cannot serve, all while the jobs run on."""

import json

import pytest
from lab import jobs
from lab.faults import configured
from lab.nodes import serving, snapshot, wait_until_ready
from lab.playbooks import attempt, handoff, play
from lab.podman import wait_for

ROLE = ("site.yml", "--tags=shared_port", "--limit=worker1")
PROGRAM = "/usr/local/sbin/poolnet-shared-port"
# Passes the daemon's own check, which runs without a master, and then finds no endpoint.
LOSES_CLIENTS = """
import os
if "CONDOR_INHERIT" in os.environ:
    os.environ["CONDOR_PRIVATE_SHARED_PORT_COOKIE"] = "wrong"
"""
# The old worker goes on answering meanwhile, which must not count for the new one.
STARTS_SLOWLY = """
import select, time
select.epoll = lambda real=select.epoll: time.sleep(2) or real()
"""


@pytest.fixture
def worker(nodes):
    return nodes["worker1"]


def version(host):
    return json.loads(host.check_output("poolnet-shared-port status --json"))["version"]


def test_an_upgrade_keeps_the_process_and_so_the_port(worker, edited_clone):
    before = serving("worker1"), version(worker)
    play(*ROLE, folder=edited_clone("cli.py", "# a newer release\n"))
    assert serving("worker1") == before[0]
    assert version(worker) != before[1]
    play(*ROLE)
    assert (serving("worker1"), version(worker)) == before


def test_a_file_that_fails_its_own_check_is_never_installed(edited_clone):
    before = snapshot()
    run = attempt(*ROLE, folder=edited_clone("worker/event_loop.py", "this is not Python\n"))
    assert "worker1: The new daemon failed its own check" in run.output
    assert snapshot() == before


def assert_rolls_back(worker, broken):
    run = attempt(*ROLE, folder=broken)
    assert run.failed == {"worker1"}
    assert "so stock is back and answers" in run.output
    assert serving("worker1")[0] == "stock"
    assert "condor_shared_port" in worker.check_output("condor_config_val -master SHARED_PORT")
    assert handoff("worker1")["msg"] == "4 of 4 handoffs answered."
    play(*ROLE)
    assert serving("worker1")[0] == "python"


def test_a_swap_to_a_file_that_loses_clients_rolls_back_before_any_caller_meets_it(
    worker, edited_clone
):
    play(*ROLE, shared_port_implementation="stock")
    assert_rolls_back(worker, edited_clone("cli.py", LOSES_CLIENTS))


@pytest.mark.idle("worker1")
def test_an_upgrade_to_a_file_that_loses_clients_rolls_back_to_stock(worker, edited_clone):
    assert_rolls_back(worker, edited_clone("cli.py", LOSES_CLIENTS + STARTS_SLOWLY))


def test_a_later_file_that_overrides_ours_is_named(worker):
    later = "/etc/condor/config.d/99-site.config"
    worker.check_output(f"echo 'SHARED_PORT = /opt/other' > {later}")
    run = attempt(*ROLE)
    worker.check_output(f"rm {later}")
    assert f"but {later}, line 1 sets it to /opt/other" in run.output


@pytest.mark.idle("worker1")
def test_a_setting_that_arrives_later_brings_stock_in_and_the_run_says_why(worker):
    setting = "/etc/condor/config.d/50-signals.config"
    pid = serving("worker1")[1]
    worker.check_output(f"echo 'NEVER_USE_KILL_FOR_DC_SIGNALS = True' > {setting}; condor_reconfig")
    wait_for("stock", lambda: serving("worker1") == ("stock", pid))
    assert "stock daemon serves here, because NEVER_USE_KILL" in play(*ROLE).output
    insisting = attempt(*ROLE, shared_port_implementation=" Python ")
    assert "shared_port_implementation is python, but NEVER_USE_KILL" in insisting.output
    worker.check_output(f"rm {setting}; condor_reconfig; sleep 1")
    play(*ROLE)
    assert serving("worker1")[0] == "python"


def test_a_daemon_that_was_turned_off_stays_off_through_a_swap(nodes):
    cm = nodes["cm"]
    cm.check_output("condor_off -negotiator")
    wait_for("it to exit", lambda: cm.run("pgrep condor_negotiat").failed)
    run = play("site.yml", "--tags=shared_port", "--limit=cm", shared_port_implementation="stock")
    assert serving("cm")[0] == "stock"
    assert not cm.file(PROGRAM).exists
    assert cm.run("pgrep condor_negotiat").failed
    assert "cannot reach this master for up to six minutes" in run.output
    sock = cm.check_output("grep -o 'sock=[^>]*' /var/log/condor/.master_address")
    tokens = "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=IDTOKENS"
    cm.check_output(f"{tokens} condor_on -addr '<10.77.0.10:9618?{sock}>'")
    wait_for("the negotiator", lambda: cm.run("pgrep condor_negotiat").succeeded)
    play("site.yml", "--tags=shared_port", "--limit=cm")
    assert serving("cm")[0] == "python"


def test_a_node_with_jobs_is_not_restarted_even_on_request():
    with configured("submit1", "SHARED_PORT_PORT = 9700"):
        run = play("site.yml", "--tags=shared_port", "--limit=submit1", shared_port_restart="yes")
    assert "A restart of HTCondor is pending" in run.output
    assert not run.changed


@pytest.mark.idle("worker1")
def test_no_swap_is_tried_while_a_node_drains(worker):
    def is_draining():
        return "Shutdown" in worker.check_output("condor_who -quick")

    before = serving("worker1")
    with jobs.sleeping(1, "worker1.pool.test"):
        worker.check_output("condor_off -peaceful")
        wait_for("the drain", is_draining)
        run = play(*ROLE, shared_port_implementation="stock")
    wait_for("the drain to end", lambda: not is_draining())
    worker.check_output("condor_on")
    wait_until_ready("worker1")
    assert "left as it is: HTCondor is stopping or draining its startd" in run.output
    assert serving("worker1") == before
