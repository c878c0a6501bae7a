"""Two central managers under HAD, with replication, at HTCondor's default timers."""

import pytest
from lab import jobs, journey, pool, short_jobs
from lab.faults import meanwhile
from lab.layouts import HAD
from lab.podman import shell, wait_for
from lab.pool import POOL, Layout, Node
from lab.watchers import UNIT, asked, wait_for_exit

CM2 = Node("cm2", 12, "central_manager", "central_manager")
# Its name sorts before the managers'.
ACCESS_POINT = Node("ap", 13, "submit", "submit")
MEMBERS = (*POOL, CM2, ACCESS_POINT)
EVERYWHERE = """\
CONDOR_HOST = cm.pool.test, cm2.pool.test
COLLECTOR_HOST = $(CONDOR_HOST)
TRUST_DOMAIN = cm.pool.test
UPDATE_INTERVAL = 300
MASTER_UPDATE_INTERVAL = 300
NEGOTIATOR_UPDATE_INTERVAL = 300
"""
MANAGERS = f"""\
{HAD.format(second="cm2")}
DAEMON_LIST = $(DAEMON_LIST), REPLICATION
HAD_USE_REPLICATION = True
REPLICATION_USE_SHARED_PORT = True
REPLICATION_LIST = $(HAD_LIST)
TRANSFERER = $(LIBEXEC)/condor_transferer
"""
# The caller asks to log in to the collector, and hangs up before it has said who it is.
BROKEN_OFF_LOGIN = "timeout -s KILL 0.0{} condor_ping -pool cm.pool.test -type collector DAEMON"


@pytest.fixture(autouse=True)
def _short_jobs_are_unharmed():
    """In place of the one that needs a pool to be there."""


def negotiates(node):
    return bool(shell(node, "pgrep condor_negotiat", check=False))


def have_ads_sent():
    """A collector that has just started would otherwise take five minutes to fill."""
    for node in MEMBERS:
        shell(node.name, "condor_reconfig")


def faults(report):
    told = (each for each in report["causes"] if each["severity"] != "info")
    return [(each["id"], each["hosts"]) for each in told]


@pytest.mark.timeout(3600)
def test_the_active_manager_stops_and_the_other_tells_so():
    settings = {"all": EVERYWHERE, "central_manager": MANAGERS}
    pool.up(layout=Layout(more_nodes=[CM2, ACCESS_POINT], settings=settings))
    wait_for("HAD to settle", lambda: negotiates("cm") and not negotiates("cm2"))
    have_ads_sent()
    with journey.taken_over(MEMBERS):
        assert "6 hosts (6 healthy)" in wait_for_exit("ap", "pool", 0, 360)
        short_jobs.stop()
        for hundredths in range(1, 10):
            shell("worker1", BROKEN_OFF_LOGIN.format(hundredths), check=False)
        with meanwhile("cm", "systemctl stop condor", "systemctl start condor"):
            assert asked("ap", "pool")["hosts"]["cm.pool.test"]["status"] in {"warning", "critical"}
            wait_for("the failover", lambda: negotiates("cm2"))
            assert jobs.runs_on("worker1.pool.test", 300)
            run, report = journey.health()
            assert faults(report) == [("daemon_down", ["cm.pool.test"])], run.output
            assert "`systemctl start condor`" in run.output

            # Each server's next summary reaches the collector that is left.
            shell("submit1", f"systemctl restart {UNIT}")
            began = shell("submit1", "date +%s")
            fresh = f"""'Machine == "submit1.pool.test" && PoolnetTime >= {began}'"""
            query = f"condor_status -pool cm2.pool.test -any -constraint {fresh} -af Name"
            wait_for("its summary", lambda: shell("cm2", query), 60)
            wait_for_exit("ap", "pool", 2)
            assert faults(asked("ap", "pool")) == [("daemon_down", ["cm.pool.test"])]
        wait_for("HAD to hand back", lambda: negotiates("cm") and not negotiates("cm2"))
        have_ads_sent()
        wait_for_exit("ap", "pool", 0, 360)
        have_ads_sent()  # The new collector refused the first, which came in the old one's session.
        journey.require_healthy()
