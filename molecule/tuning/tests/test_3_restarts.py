"""Changes that wait for a restart of HTCondor."""

from lab import jobs
from lab.playbooks import attempt, play
from lab.podman import wait_for
from lab.pool import can_connect

WORKER = ("site.yml", "--limit=worker1")


def test_another_port_is_pending_and_the_swap_keeps_the_port_in_use(serving):
    run = play(*WORKER, poolnet_port="9700")
    assert "A restart of HTCondor is pending: the port is 9618 and is to be 9700" in run.output
    assert serving("worker1")[0] == "python"
    assert can_connect("cm", "10.77.0.21", 9618)
    assert not can_connect("gate", "10.77.0.21", 9618)
    assert jobs.disturbances() == []


def test_a_restart_on_request_opens_the_new_port_to_the_pool_alone(nodes):
    jobs.remove_all()
    wait_for("the starters to exit", lambda: nodes["worker1"].run("pgrep condor_starter").failed)
    assert "pending" not in play(*WORKER, poolnet_port=9700, shared_port_restart=True).output
    assert can_connect("cm", "10.77.0.21", 9700)
    assert not can_connect("gate", "10.77.0.21", 9700)


def test_a_collector_is_never_moved_away_from_its_pool():
    run = attempt("site.yml", "--limit=cm", "--tags=shared_port", poolnet_port=9700)
    assert "cm: poolnet_port is 9700, but the pool looks for this collector at 9618" in run.output


def test_a_node_without_a_shared_port_gets_one_only_at_a_restart(nodes, serving):
    worker, role = nodes["worker2"], ("site.yml", "--limit=worker2", "--tags=shared_port")
    worker.check_output("echo 'USE_SHARED_PORT = False' > /etc/condor/config.d/50-site.config")
    worker.check_output("systemctl restart condor")
    wait_for("readiness", lambda: "IsReady = true" in worker.run("condor_who -quick").stdout)
    assert "pending: USE_SHARED_PORT is to be True" in play(*role).output
    assert serving("worker2") == (None, 0)
    play("site.yml", "--limit=worker2", shared_port_restart=True)
    assert serving("worker2")[0] == "python"
