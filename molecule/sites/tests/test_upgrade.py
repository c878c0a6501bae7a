"""HTCondor 25's packages are installed, and the daemons of 23 still run."""

import pytest
from lab import image, jobs, pool
from lab.health import faults, health
from lab.playbooks import attempt, play
from lab.podman import shell, write
from lab.sites import edited, running_value, upgrade_packages

pytestmark = [
    pytest.mark.idle,
    pytest.mark.skipif(image.HTCONDOR != "23", reason="There is no later version to install."),
]
ONLY = "--limit=worker1"


@pytest.fixture(autouse=True)
def _nothing_is_left():
    """No package can be put back, so the next test gets a new pool."""
    yield
    pool.up()


def test_an_upgrade_is_no_edit_and_the_restart_that_is_due_ends_the_note():
    write("worker1", "/etc/condor/config.d/50-site.conf", "MASTER_NEW_BINARY_RESTART = NEVER\n")
    shell("worker1", "condor_reconfig")
    with jobs.sleeping(1, "worker1.pool.test"):
        upgrade_packages("worker1")
        found = health("worker1", since="1s")
        assert "edits_waiting" not in faults(found)
        assert "a restart is due" in found["deployed"]["pending_restart"][0]
        with edited("worker1", "KILL = True"):
            run = attempt("site.yml", ONLY)
            assert "have not read: KILL (/etc/condor/config.d/60-site.conf, line 1)." in run.output
        run = play("site.yml", ONLY)
        assert (run.changed, "a restart is due" in run.output) == ({"worker1"}, True)
        assert running_value("worker1", "STARTD", "CONDOR_VERSION").startswith("23.")
    assert "restart.yml" in run.output
    play("playbooks/restart.yml", ONLY)
    assert running_value("worker1", "STARTD", "CONDOR_VERSION").startswith("25.")
    assert "restart" not in play("site.yml", ONLY).output
