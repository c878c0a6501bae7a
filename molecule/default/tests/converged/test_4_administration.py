"""HTCondor's own tools, CCB and reboots, on a pool without jobs."""

import pytest
from lab import jobs
from lab.playbooks import play
from lab.podman import wait_for
from lab.pool import can_connect, reboot, wait_until_formed

LOG = "/var/log/condor/SharedPortLog"


def is_ready(host):
    return "IsReady = true" in host.run("condor_who -quick").stdout


def test_a_pending_restart_is_done_on_request_once_the_jobs_have_gone(nodes, serving):
    jobs.remove_all()
    for worker in (nodes["worker1"], nodes["worker2"]):
        wait_for(
            "the drain", lambda w=worker: "Shutdown" not in w.check_output("condor_who -quick")
        )
        worker.check_output("condor_on")
    before = serving("submit1")
    run = play("site.yml", "--tags=shared_port", "--limit=submit1", shared_port_restart=True)
    assert "pending" not in run.output
    assert serving("submit1")[1] != before[1]


def test_status_and_queue_work_for_an_ordinary_user():
    wait_until_formed()
    assert "worker2.pool.test" in jobs.as_user("condor_status")
    assert "Schedd: submit1.pool.test" in jobs.as_user("condor_q")


def test_reconfig_from_the_central_manager_reaches_our_daemon(nodes):
    def rereads():
        return nodes["worker1"].file(LOG).content_string.count("Reread the settings")

    before = rereads()
    nodes["cm"].check_output("condor_reconfig -name worker1.pool.test")
    wait_for("the reload", lambda: rereads() > before, 20)


def test_restart_off_and_on(nodes, serving):
    worker, before = nodes["worker1"], serving("worker1")
    worker.check_output("condor_restart")
    wait_for(
        "the restart", lambda: serving("worker1")[1] not in {0, before[1]} and is_ready(worker)
    )
    restarted = serving("worker1")
    assert restarted[0] == "python"
    worker.check_output("condor_off")
    wait_for("the startd to exit", lambda: worker.run("pgrep condor_startd").failed)
    worker.check_output("condor_on")
    wait_for("the startd", lambda: worker.run("pgrep condor_startd").succeeded)
    assert serving("worker1") == restarted


@pytest.mark.parametrize("stop", ["condor_off -master", "pkill -KILL -x condor_master"])
def test_nothing_outlives_the_master(nodes, stop):
    worker = nodes["worker1"]
    worker.check_output("systemctl start condor")
    wait_for("readiness", lambda: is_ready(worker))
    worker.check_output(stop)
    wait_for("all to exit", lambda: worker.run("pgrep 'poolnet|condor_master'").failed, 60)
    assert not worker.socket("tcp://9618").is_listening
    worker.check_output("systemctl stop condor")


def test_files_are_staged_while_htcondor_is_stopped_or_absent(nodes):
    worker = nodes["worker1"]
    worker.check_output("rm /usr/local/sbin/poolnet-shared-port /etc/condor/config.d/90-poolnet-*")
    worker.check_output("mv /usr/bin/condor_config_val /root/")
    absent = play("site.yml", "--limit=worker1")
    worker.check_output("mv /root/condor_config_val /usr/bin/")
    assert "HTCondor is not installed here. The files are staged" in absent.output
    stopped = play("site.yml", "--limit=worker1")
    assert "HTCondor is not running here. The files are staged" in stopped.output
    assert worker.file("/usr/local/sbin/poolnet-shared-port").mode == 0o755
    assert worker.run("pgrep condor_master").failed


def test_everything_is_back_after_a_reboot(nodes, serving):
    worker = nodes["worker1"]
    reboot("worker1")
    wait_for("readiness", lambda: is_ready(worker))
    assert serving("worker1")[0] == "python"
    assert worker.sysctl("net.ipv4.ip_local_reserved_ports") == 9618
    for address in ("10.77.0.21", "fd77::21"):
        assert can_connect("cm", address)
        assert not can_connect("gate", address)


def test_a_file_damaged_on_the_node_starts_stock_and_the_next_run_mends_it(nodes, serving):
    worker = nodes["worker1"]
    worker.check_output("truncate -s 5000 /usr/local/sbin/poolnet-shared-port")
    worker.check_output("systemctl restart condor")
    wait_for("readiness", lambda: is_ready(worker))
    assert serving("worker1")[0] == "stock"
    play("site.yml", "--tags=shared_port", "--limit=worker1")
    assert serving("worker1")[0] == "python"


def test_a_ccb_worker_on_stock_runs_jobs_for_a_submit_node_and_broker_on_ours(nodes, serving):
    worker = nodes["worker2"]
    worker.check_output(
        "echo 'CCB_ADDRESS = $(COLLECTOR_HOST)' > /etc/condor/config.d/50-ccb.config"
    )
    worker.check_output("systemctl restart condor")
    listed = "condor_status worker2.pool.test -af MyAddress"
    wait_for("CCB registration", lambda: "CCBID" in jobs.as_user(listed))
    run = play("site.yml", "--limit=worker2")
    assert "stock daemon serves here, because this host is a CCB client" in run.output
    assert "is behind CCB" in run.output
    assert [serving(name)[0] for name in ("worker2", "submit1", "cm")] == [
        "stock",
        "python",
        "python",
    ]
    worker.check_output("nft insert rule inet poolnet input iifname eth0 tcp dport 9618 drop")
    assert not can_connect("submit1", "10.77.0.22")
    assert jobs.copy_files(2, "worker2.pool.test") == 2
