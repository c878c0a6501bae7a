"""Each refusal and warning goes when one does what it says."""

import re
from typing import NamedTuple

import pytest
from lab.faults import configured
from lab.health import faults, health
from lab.nodes import wait_until_ready
from lab.playbooks import attempt, play
from lab.podman import shell, write
from lab.sites import SETTINGS, running_value, started_with

REMOVE = "playbooks/remove.yml"
ONLY = ("--limit=worker1", "--tags=sysctl")
CURE = {"poolnet_nat_idle_timeout": 240}
MAP, MORE_MAPS = "/var/tmp/maps/main", "/var/tmp/maps/more"
SETTABLE = """\
ENABLE_PERSISTENT_CONFIG = True
ENABLE_RUNTIME_CONFIG = True
PERSISTENT_CONFIG_DIR = /var/lib/condor/settings
SETTABLE_ATTRS_CONFIG = *
ALLOW_CONFIG = $(ALLOW_ADMINISTRATOR)
"""
LATER = "/etc/condor/config.d/99-site.conf"
CONDITION = r"if defined POOLNET_SHARED_PORT_MAX_WAITING\nNOTE = 1\nendif\n"
MUTE = "SEC_READ_AUTHENTICATION = REQUIRED\nSEC_READ_AUTHENTICATION_METHODS = KERBEROS"
# What an administrator types for each piece of advice, in the order in which they are done.
STEPS = {
    r"list that setting in (POOLNET_\w+)": rf"echo '\1 = COUNT' >> {SETTINGS}",
    r"but (\S+), line (\d+) sets it to .* Remove it there": r"sed -i \2d \1",
    r"\((\S+), line (\d+)\) excludes\. Have it spare": r"sed -i \2d \1",
    r"also change \w+ \((\S+), line \d+\).* condition out": r"sed -i '/^if/,/^endif/d' \1",
    r"in at the READ level": f"sed -i /^SEC_READ_/d {SETTINGS}",
    r"run (condor_reconfig)": r"\1; sleep 1",
    r"run `(systemctl reload condor)`": r"\1; sleep 1",
}


class Obstacle(NamedTuple):
    settings: str  # in force
    then: str  # done afterwards, with no reconfig
    named: str


OBSTACLES = {
    "edit": Obstacle("", f"echo KILL = True >> {SETTINGS}", f"KILL ({SETTINGS}"),
    "certificate-map": Obstacle(
        f"CERTIFICATE_MAPFILE = {MAP}", f"echo SSL b b >> {MAP}", f"CERTIFICATE_MAPFILE ({MAP} has"
    ),
    "included-map": Obstacle(
        f"CERTIFICATE_MAPFILE = {MAP}", f"echo SSL b b > {MORE_MAPS}/b", f"({MORE_MAPS}/b has"
    ),
    "kerberos-map": Obstacle(
        f"KERBEROS_MAP_FILE = {MAP}", f"echo B = b >> {MAP}", f"KERBEROS_MAP_FILE ({MAP} has"
    ),
    "user-map": Obstacle(
        f"STARTD_CLASSAD_USER_MAP_NAMES = Groups\nCLASSAD_USER_MAPFILE_Groups = {MAP}",
        f"echo '* b b' >> {MAP}",
        f"CLASSAD_USER_MAPFILE_GROUPS ({MAP} has",
    ),
    "slow-command": Obstacle(
        "include command : cat /var/tmp/maps/count",
        "echo COUNT = 2 > /var/tmp/maps/count",
        "COUNT (",
    ),
    "override": Obstacle("MASTER.SHARED_PORT = $(LIBEXEC)/condor_shared_port", ":", "must be"),
    "excluded": Obstacle("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = ^(\\.|9)", ":", "would not read"),
    "condition": Obstacle("", f"printf '{CONDITION}' > {LATER}", "Your files test a setting"),
    "mute-master": Obstacle(MUTE, f"echo KILL = True >> {SETTINGS}", "does not tell its settings"),
}


def follow(output):
    said = " ".join(output.split())
    steps = [found.expand(do) for words, do in STEPS.items() if (found := re.search(words, said))]
    assert steps, output
    shell("worker1", "\n".join(steps))


@pytest.fixture
def _maps():
    shell("worker1", f"mkdir -p {MORE_MAPS}; echo COUNT = 1 > /var/tmp/maps/count")
    write("worker1", MAP, f"@include {MORE_MAPS}\n")
    yield
    shell("worker1", "rm -r /var/tmp/maps")


@pytest.mark.usefixtures("_maps")
@pytest.mark.parametrize("name", OBSTACLES)
def test_a_refusal_goes_when_its_advice_is_followed(name):
    obstacle, only = OBSTACLES[name], ("--limit=worker1", "--tags=shared_port")
    write("worker1", SETTINGS, obstacle.settings + "\n")
    try:
        # After a mere signal, a daemon treats a call at the level of its last one as it did that.
        shell("worker1", f"condor_reconfig; sleep 1; {obstacle.then}")
        run = attempt("site.yml", *only)
        assert (run.failed, obstacle.named in run.output) == ({"worker1"}, True), run.output
        if "have not read" in run.output:
            assert (
                obstacle.named in faults(health("worker1", since="1s"))["edits_waiting"]["summary"]
            )
        follow(run.output)
        if obstacle.settings == MUTE:  # No swap is safe while the master tells nothing.
            follow(attempt("site.yml", *only).output)
        assert play("site.yml", *only).changed
        assert "edits_waiting" not in faults(health("worker1", since="1s"))
        play(REMOVE, *only)
    finally:
        shell("worker1", f"rm -f {SETTINGS} {LATER}; systemctl reload condor; sleep 1")


@pytest.mark.idle("worker1")
def test_what_condor_config_val_has_set_waits_only_until_the_reconfig():
    folder = "/var/lib/condor/settings"
    with started_with(["worker1"], SETTABLE, f"mkdir {folder}", f"rm -r {folder}"):
        wait_until_ready("worker1")
        for daemon in ("-startd", "-master"):
            shell("worker1", f"condor_config_val {daemon} -set 'StartJobs = False'")
        shell("worker1", "condor_config_val -startd -rset 'UPDATE_INTERVAL = 11'")
        run = attempt("site.yml", *ONLY, **CURE)
        assert ("STARTJOBS (" in run.output, "RUNTIME_CONFIG_ADMIN" in run.output) == (True, False)
        follow(run.output)
        assert "edits_waiting" not in faults(health("worker1", since="1s"))
        play("site.yml", *ONLY, **CURE)
        assert running_value("worker1", "STARTD", "UPDATE_INTERVAL") == "11"
        shell("worker1", "condor_config_val -startd -unset StartJobs; condor_reconfig; sleep 1")
        play(REMOVE, *ONLY)


def test_a_value_that_differs_on_each_reading_is_no_edit():
    commands = "include command : date +NOW=%s\ninclude command : date +INSTANT=%N"
    with configured("worker1", commands):
        assert running_value("worker1", "MASTER", "INSTANT").isdigit()
        assert play("site.yml", *ONLY, **CURE).changed
        assert "edits_waiting" not in faults(health("worker1", since="1s"))
        play(REMOVE, *ONLY)


def test_a_command_that_fails_at_each_reconfig_is_not_taken_for_a_lost_job():
    with configured("worker1", "\n".join(["include command : /bin/false"] * 3)):
        assert play("site.yml", *ONLY, **CURE).changed
        assert "starters_failing" not in faults(health("worker1", since="2m"))
        play(REMOVE, *ONLY)
    assert shell("worker1", "grep 'is not associated with a Starter' /var/log/condor/StartLog")


@pytest.mark.usefixtures("_maps")
def test_a_map_that_no_daemon_here_reads_or_that_we_bring_in_is_no_edit():
    with configured("worker1", f"CLASSAD_USER_MAPFILE_Groups = {MAP}"):
        shell("worker1", f"echo SSL b b >> {MAP}")
        assert play("site.yml", *ONLY, poolnet_condor_settings={"CERTIFICATE_MAPFILE": MAP}).changed
        play(REMOVE, *ONLY)


def test_removal_asks_for_no_restart():
    play("site.yml", "--limit=submit1")
    for options in (["--check"], []):
        assert "restart of HTCondor" not in play(REMOVE, "--limit=submit1", *options).output
    assert not health("submit1", since="1s")["deployed"]["pending_restart"]
