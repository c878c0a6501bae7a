"""Straight after site.yml."""

import json

import pytest
from lab import jobs, short_jobs
from lab.measure import ssh_commands
from lab.nodes import serving, wait_until_ready
from lab.playbooks import play
from lab.podman import wait_for
from lab.pool import GATE, POOL, can_connect

each_node = pytest.mark.parametrize("node", POOL, ids=lambda node: node.name)


def test_no_job_noticed():
    assert short_jobs.account().harm == []
    assert jobs.as_user("condor_q -af JobStatus NumShadowStarts").splitlines() == ["2 1"] * 6
    assert jobs.disturbances() == []


@each_node
def test_our_daemon_serves_and_the_master_is_ready(node, nodes):
    host = nodes[node.name]
    kind, pid = serving(node.name)
    assert kind == "python"
    assert host.process.get(ppid=pid, comm="poolnet-handoff").ruser == "condor"
    wait_until_ready(node.name)
    assert 'SHARED_PORT = "Alive"' in host.check_output("condor_who -quick")
    assert host.check_output("condor_config_val -master MASTER_NEW_BINARY_DELAY") == "120"


def test_every_master_still_advertises_its_address():
    def with_the_port():
        return jobs.as_user("condor_status -master -af MyAddress").count(":9618?")

    wait_for("the masters' ads", lambda: with_the_port() == len(POOL), 60)


def test_files_come_back_intact_through_our_daemon(nodes):
    def to_shadows():
        status = json.loads(nodes["submit1"].check_output("poolnet-shared-port status --json"))
        return status["kinds"].get("shadow", {}).get("handed_off", 0)

    assert jobs.copy_files(6) == 6
    wait_for("the handoffs to be counted", lambda: to_shadows() >= 6)


def test_an_outsider_gets_in_until_the_pool_enforces_and_peers_always_do():
    def let_in(source, port=9618):
        return {can_connect(source, each, port) for n in POOL for each in (n.ipv4, n.ipv6)}

    firewall = ("site.yml", "--tags=firewall")
    assert let_in("gate") == let_in("cm") == {True}
    play(*firewall, pool_firewall_action="drop", pool_firewall_let_go=[GATE.ipv4, GATE.ipv6])
    assert let_in("gate") == {False}
    assert let_in("cm") == let_in("submit1") == let_in("gate", 22) == {True}
    play(*firewall, pool_firewall_action="admit")


def test_each_kind_of_node_is_tuned(nodes):
    submit, worker = nodes["submit1"], nodes["worker1"]
    assert submit.sysctl("net.core.somaxconn") == 16384
    assert submit.sysctl("net.ipv4.tcp_max_syn_backlog") == 16384
    assert worker.sysctl("net.core.somaxconn") == 4096
    assert worker.sysctl("net.ipv4.ip_local_reserved_ports") == 9618


def test_a_converged_run_asks_each_worker_once():
    run = play("site.yml", "-vvv")
    assert [ssh_commands(run)[node.ipv4] for node in POOL] == [3, 3, 1, 1]
    assert "worker1, worker2: Handoffs were answered on the node and on 4 paths." in run.output


def test_check_mode_finds_nothing_and_says_what_is_not_set():
    run = play("site.yml", "--check", "--diff")
    assert not run.changed
    assert "pending" not in run.output  # Our daemon makes up for the schedd's small backlog.
    assert "Not set (no such key here): net.ipv4.neigh.default.gc_thresh2" in run.output
