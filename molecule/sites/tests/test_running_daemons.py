"""The running daemons are the truth, not the files."""

import subprocess
import time

import pytest
from lab import jobs
from lab.health import faults, fleet, health
from lab.nodes import restart_condor, serving, snapshot
from lab.playbooks import PROJECT, attempt, play
from lab.podman import shell
from lab.pool import POOL
from lab.sites import OUR_DROP_IN, busy, reconfigs, started_with

pytestmark = pytest.mark.idle
REMOVE = "playbooks/remove.yml"
OFF = "USE_SHARED_PORT = False"
EVERY_NODE = [node.name for node in POOL]
COPY = """
mkdir -p /opt/site /etc/sysconfig; cp -r /etc/condor/config.d /opt/site
install -d -o condor /opt/site/log /opt/site/lock
(cat /etc/condor/condor_config; echo LOCAL_CONFIG_DIR = /opt/site/config.d; {more}) > /opt/site/main
"""
OWN_FOLDERS = "echo LOG = /opt/site/log; echo LOCK = /opt/site/lock"
UNIT = "/etc/systemd/system/condor.service.d"
BY_SYSCONFIG = "echo CONDOR_CONFIG=/opt/site/main > /etc/sysconfig/condor"
TIDY = f"rm -rf /opt/site /etc/sysconfig {UNIT}"


def in_the_unit(variable):
    return f"mkdir -p {UNIT}; printf '[Service]\\nEnvironment={variable}\\n' > {UNIT}/site.conf"


def assert_sound():
    play("playbooks/smoke.yml")
    run, report = fleet(pool_health_since="5s")
    assert run.status == 0, run.output
    return report


@pytest.mark.parametrize("nodes", [["submit1"], EVERY_NODE], ids=["submit", "all"])
def test_a_shared_port_that_is_off_stays_off(nodes):
    with started_with(nodes, OFF), busy():
        assert "submit1: Left alone" in play("site.yml", "--limit=submit1").output
        play("site.yml")
        assert {node for node in EVERY_NODE if serving(node).kind is None} == set(nodes)
        assert_sound()
        assert not play("site.yml").changed
        play(REMOVE)


@pytest.mark.parametrize("off", [OFF, f"STARTD.{OFF}"])
def test_a_worker_outside_the_shared_port_is_drained_and_given_back(off):
    with started_with(["worker1"], off), busy():
        assert "worker1: Left alone" in play("site.yml", "--limit=worker1").output
        assert serving("worker1").kind == (None if off == OFF else "python")
        assert faults(health("worker1", since="5s")) == {}
        with jobs.sleeping(1, "worker1.pool.test"):
            leaving = {"poolnet_retire_hosts": "worker1", "poolnet_drain_timeout": 16}
            assert "It still has 1 job," in attempt("playbooks/retire.yml", **leaving).output
            dead = {"ansible_port": "{{ 2222 if inventory_hostname == 'worker1' else 22 }}"}
            run = attempt("playbooks/retire.yml", **leaving | dead)
            assert "worker1: HTCondor still answers there" in run.output
        play(REMOVE, "--limit=worker1")


def test_a_port_that_an_earlier_release_turned_on_goes_off_only_at_a_restart(tmp_path):
    tree = subprocess.check_output(["git", "archive", "2de23c4"], cwd=PROJECT)
    subprocess.run(["tar", "-x"], input=tree, cwd=tmp_path, check=True)
    only = ("--limit=worker1", "--tags=shared_port")
    with started_with(["worker1"], OFF):
        play("site.yml", *only, folder=tmp_path)
        play("site.yml", *only)
        assert not shell("worker1", f"ls {OUR_DROP_IN}", check=False)
        play("site.yml", *only, folder=tmp_path)
        restart_condor("worker1")
        with busy():
            play("site.yml", *only)
            assert serving("worker1").kind == "python"
            assert "only a restart can do safely" in play(REMOVE, *only).output
            assert serving("worker1").kind == "stock"
        play(REMOVE, *only, shared_port_restart=True)
        assert serving("worker1").kind is None


@pytest.mark.parametrize(
    "setup",
    [
        COPY.format(more=":") + BY_SYSCONFIG,
        COPY.format(more=OWN_FOLDERS) + BY_SYSCONFIG,
        COPY.format(more=OWN_FOLDERS) + in_the_unit("CONDOR_CONFIG=/opt/site/main"),
        "install -d -o condor /opt/site/lock; " + in_the_unit("_CONDOR_LOCK=/opt/site/lock"),
    ],
    ids=["sysconfig", "own-folders", "unit", "variable"],
)
def test_the_configuration_is_found_from_the_running_master(setup):
    with started_with(["worker1"], setup=setup, teardown=TIDY), busy():
        play("site.yml", "--limit=worker1")
        assert serving("worker1").kind == "python"
        assert health("worker1", since="5s")["deployed"]["shared_port"] == "python"
        play(REMOVE, "--limit=worker1")
        assert serving("worker1").kind == "stock"
        assert not shell("worker1", "find /opt/site -name '*poolnet*'")


def test_a_master_that_was_started_by_hand_is_found():
    by_hand = "systemd-run -q --collect -u own -E CONDOR_CONFIG=/opt/site/main condor_master -f"
    shell("worker1", f"systemctl stop condor; {COPY.format(more=OWN_FOLDERS)}{by_hand}")
    try:
        with busy():
            play("site.yml", "--limit=worker1", "--tags=shared_port,smoke")
            assert serving("worker1", "own").kind == "python"
            play(REMOVE, "--limit=worker1")
    finally:
        shell("worker1", f"systemctl stop own; {TIDY}")
        restart_condor("worker1")


@pytest.mark.parametrize(
    ("settings", "setup", "named"),
    [
        (
            "",
            in_the_unit("_CONDOR_SHARED_PORT=/usr/libexec/condor/condor_shared_port"),
            "_CONDOR_SHARED_PORT in the environment of the master",
        ),
        ("MASTER.SHARED_PORT = $(LIBEXEC)/condor_shared_port", ":", "60-site.conf, line 1"),
        ("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = ^(\\.|9)", ":", "HTCondor would not read"),
    ],
    ids=["variable", "prefix", "excluded"],
)
def test_a_host_on_which_ours_would_not_win_is_refused_untouched(settings, setup, named):
    with started_with(["worker1"], settings, setup, TIDY), busy():
        before = (snapshot(POOL[2:3]), serving("worker1"), reconfigs("worker1"))
        for options in (["--check"], []):
            started = time.monotonic()
            run = attempt("site.yml", "--limit=worker1", *options)
            assert (run.failed, named in run.output) == ({"worker1"}, True), run.output
            assert time.monotonic() - started < 60  # and not a swap's time-out
        assert (snapshot(POOL[2:3]), serving("worker1"), reconfigs("worker1")) == before
