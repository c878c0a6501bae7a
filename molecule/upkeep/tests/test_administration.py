"""HTCondor's own tools, CCB and reboots, on a worker without jobs."""

import pytest
from lab import jobs
from lab.faults import dropping, meanwhile
from lab.nodes import restart_condor, serving, wait_until_ready
from lab.playbooks import play
from lab.podman import wait_for
from lab.pool import can_connect, reboot, wait_until_formed

pytestmark = pytest.mark.idle("worker1")
LOG = "/var/log/condor/SharedPortLog"


@pytest.fixture
def worker(nodes):
    """worker1, whose HTCondor runs on our daemon again afterwards."""
    yield nodes["worker1"]
    nodes["worker1"].check_output("systemctl start condor")
    wait_until_ready("worker1")
    assert serving("worker1").kind == "python"


def test_status_and_queue_work_for_an_ordinary_user():
    wait_until_formed()
    assert "worker2.pool.test" in jobs.as_user("condor_status")
    assert "Schedd: submit1.pool.test" in jobs.as_user("condor_q")


def test_reconfig_from_the_central_manager_reaches_our_daemon(nodes):
    def rereads():
        return nodes["worker1"].file(LOG).content_string.count("Reread the settings")

    # A master that an earlier test restarted is ready some seconds before it sends its ad.
    masters = "condor_status -master -af Name"
    wait_for("the master's ad", lambda: "worker1" in nodes["cm"].check_output(masters), 30)
    before = rereads()
    nodes["cm"].check_output("condor_reconfig -name worker1.pool.test")
    wait_for("the reload", lambda: rereads() > before)


def test_restart_off_and_on(worker):
    before = serving("worker1")
    worker.check_output("condor_restart")
    wait_for("the restart", lambda: serving("worker1").pid not in {0, before.pid})
    wait_until_ready("worker1")
    restarted = serving("worker1")
    worker.check_output("condor_off")
    wait_for("the startd to exit", lambda: worker.run("pgrep condor_startd").failed)
    worker.check_output("condor_on")
    wait_for("the startd", lambda: worker.run("pgrep condor_startd").succeeded)
    assert serving("worker1") == restarted


@pytest.mark.parametrize("stop", ["condor_off -master", "pkill -KILL -x condor_master"])
def test_nothing_outlives_the_master(worker, stop):
    worker.check_output(stop)
    wait_for(
        "all to exit",
        lambda: worker.run("pgrep 'poolnet-port|poolnet-handoff|condor_master'").failed,
        60,
    )
    assert not worker.socket("tcp://9618").is_listening
    worker.check_output("systemctl stop condor")


def test_files_are_staged_while_htcondor_is_stopped_or_absent(worker):
    worker.check_output("systemctl stop condor")
    worker.check_output("rm /usr/local/sbin/poolnet-shared-port /etc/condor/config.d/90-poolnet-*")
    hide = "mv /usr/bin/condor_config_val /root/", "mv /root/condor_config_val /usr/bin/"
    with meanwhile("worker1", *hide):
        absent = play("site.yml", "--limit=worker1")
    assert "HTCondor is not installed here. The files are staged" in absent.output
    stopped = play("site.yml", "--limit=worker1")
    assert "HTCondor is not running here. The files are staged" in stopped.output
    assert worker.file("/usr/local/sbin/poolnet-shared-port").mode == 0o755
    assert worker.run("pgrep condor_master").failed


def test_everything_is_back_after_a_reboot(worker):
    reboot("worker1")
    wait_until_ready("worker1")
    assert worker.sysctl("net.ipv4.ip_local_reserved_ports") == 9618
    for address in ("10.77.0.21", "fd77::21"):
        assert can_connect("cm", address)
        assert not can_connect("gate", address)


def test_a_file_damaged_on_the_node_starts_stock_and_the_next_run_mends_it(worker):
    worker.check_output("truncate -s 5000 /usr/local/sbin/poolnet-shared-port")
    restart_condor("worker1")
    assert serving("worker1").kind == "stock"
    play("site.yml", "--tags=shared_port", "--limit=worker1")


@pytest.fixture
def behind_ccb(worker):
    setting = "/etc/condor/config.d/50-ccb.config"
    worker.check_output(f"echo 'CCB_ADDRESS = $(COLLECTOR_HOST)' > {setting}")
    worker.check_output("systemctl restart condor")  # On 25, condor_who cannot ask a CCB client.
    listed = "condor_status worker1.pool.test -af MyAddress"
    wait_for("CCB registration", lambda: "CCBID" in jobs.as_user(listed))
    yield
    worker.check_output(f"rm {setting}")
    restart_condor("worker1")
    play("site.yml", "--limit=worker1")


@pytest.mark.usefixtures("behind_ccb")
def test_a_ccb_worker_on_stock_runs_jobs_for_a_submit_node_and_broker_on_ours():
    run = play("site.yml", "--limit=worker1")
    assert "stock daemon serves here, because this host is a CCB client" in run.output
    assert "is behind CCB" in run.output
    kinds = [serving(name).kind for name in ("worker1", "submit1", "cm")]
    assert kinds == ["stock", "python", "python"]
    with dropping("worker1", "iifname eth0 tcp dport 9618"):
        assert not can_connect("submit1", "10.77.0.21")
        assert jobs.copy_files(2, "worker1.pool.test") == 2
