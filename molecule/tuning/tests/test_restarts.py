"""Changes that wait for a restart of HTCondor."""

import re

import pytest
from lab.faults import dropping, meanwhile
from lab.nodes import serving, snapshot
from lab.playbooks import attempt, play
from lab.pool import can_connect

WORKER = ("site.yml", "--limit=worker1")
REMOVE = ("playbooks/remove.yml", "--limit=worker1")


def test_another_port_is_pending_and_a_node_with_jobs_keeps_the_port_in_use():
    run = play(*WORKER, poolnet_port="9700")
    assert "A restart of HTCondor is pending: the port is 9618 and is to be 9700" in run.output
    assert serving("worker1").kind == "python"
    assert can_connect("cm", "10.77.0.21", 9618)
    assert not can_connect("gate", "10.77.0.21", 9618)


@pytest.mark.idle("worker1")
def test_a_restart_on_request_opens_the_new_port_to_the_pool_alone():
    assert "pending" not in play(*WORKER, poolnet_port=9700, shared_port_restart=True).output
    assert can_connect("cm", "10.77.0.21", 9700)
    assert not can_connect("gate", "10.77.0.21", 9700)
    play(*REMOVE, shared_port_restart=True)
    assert can_connect("gate", "10.77.0.21", 9618)


@pytest.mark.idle("worker1")
def test_a_restart_onto_a_port_that_a_firewall_closes_fails_whatever_the_tags():
    moving = {"poolnet_port": 9700, "shared_port_restart": True, "pool_smoke_timeout": 3}
    with dropping("worker1", "iifname eth0 tcp dport 9700"):
        run = attempt(*WORKER, "--tags=shared_port", **moving)
    play(*REMOVE, shared_port_restart=True)
    assert re.search(r"cm cannot reach worker1 at \S+:9700: dropped", run.output)


def holding(port):
    start = f"systemd-run --unit=holder nc -lk {port}; until ss -Htln | grep :{port}; do :; done"
    return meanwhile("worker1", start, "systemctl stop holder")


@pytest.mark.idle("worker1")
def test_a_port_that_another_program_holds_is_neither_set_nor_restarted_onto():
    before = snapshot(), serving("worker1")
    role = (*WORKER, "--tags=shared_port")
    with holding(9700):
        refused = attempt(*role, poolnet_port=9700, shared_port_restart=True)
    assert "HTCondor is to use port 9700, but nc (pid " in refused.output
    assert (snapshot(), serving("worker1")) == before

    play(*WORKER, poolnet_port=9700, shared_port_restart=True)
    with holding(9618):
        refused = attempt(*REMOVE, shared_port_restart=True)
    assert "HTCondor is to use port 9618, but nc (pid " in refused.output
    assert can_connect("cm", "10.77.0.21", 9700)
    play(*REMOVE, shared_port_restart=True)


def test_a_collector_is_never_moved_away_from_its_pool():
    run = attempt("site.yml", "--limit=cm", "--tags=shared_port", poolnet_port=9700)
    assert "cm: poolnet_port is 9700, but the pool looks for this collector at 9618" in run.output
