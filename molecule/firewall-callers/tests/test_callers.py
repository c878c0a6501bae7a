"""A pool with no firewall of its own, and callers that its inventory does not list."""

import contextlib
import re

import pytest
import yaml
from lab.callers import monitor_is_served, neighbouring_pool
from lab.faults import configured, restarted
from lab.health import clear_logs
from lab.nodes import snapshot
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for
from lab.pool import GATE, NODES, POOL, can_connect

FIREWALL = ("site.yml", "--tags=firewall")
DROP = {"pool_firewall_action": "drop"}
EVERY_NODE = {node.name for node in POOL}
GATES = [GATE.ipv4, GATE.ipv6]


@pytest.fixture
def precondition():
    if any(shell(name, "ls /var/lib/poolnet/firewall.json", check=False) for name in EVERY_NODE):
        play("playbooks/remove.yml", "--tags=firewall")
    clear_logs()


def open_to_the_gate():
    return {node.name for node in POOL if can_connect(GATE.name, node.ipv4)}


def lines_to_admit(run):
    lines = re.findall(r"`(\w+_networks: \[.*?\])`", run.output)
    return yaml.safe_load("\n".join(lines))


def test_a_first_run_refuses_nobody_and_enforcing_stops_until_the_lines_are_pasted():
    with configured("cm", f"FLOCK_FROM = {GATE.hostname}"):
        end = play(*FIREWALL).output.rpartition("PLAY [")[2]
        assert all(name in re.search("Not enforcing yet: .*", end)[0] for name in EVERY_NODE)
        assert "pool_firewall_action: drop" in end
        assert monitor_is_served()
        before = snapshot()
        checked = attempt(*FIREWALL, "--check", **DROP)
        assert checked.failed == EVERY_NODE - {"submit1"}  # The neighbour's schedd calls workers.
        run = attempt(*FIREWALL, **DROP)
        assert re.search(
            rf"cm: .* {GATE.ipv4} \(.*on record.*{GATE.hostname} in FLOCK_FROM", run.output
        )
        assert snapshot() == before
        assert lines_to_admit(run) == {"pool_firewall_submit_networks": GATES}
        assert "Not enforcing" not in play(*FIREWALL, **DROP, **lines_to_admit(run)).output
        assert open_to_the_gate() == EVERY_NODE
        assert not play(*FIREWALL, **lines_to_admit(run)).changed


def test_a_monitor_that_only_the_log_shows_is_named_and_then_reaches_the_collector_alone():
    assert monitor_is_served()
    run = attempt(*FIREWALL, **DROP)
    assert f"cm: The new rules would shut out {GATE.ipv4} (in CollectorLog)" in run.output
    assert not run.changed
    assert lines_to_admit(run) == {"poolnet_monitor_networks": [GATE.ipv4]}
    play(*FIREWALL, **DROP, **lines_to_admit(run))
    assert monitor_is_served()
    assert open_to_the_gate() == {"cm"}


def test_a_caller_of_the_last_worker_alone_stops_the_run_before_any_host_enforces():
    play(*FIREWALL, "--limit=worker2")
    assert can_connect(GATE.name, NODES["worker2"].ipv4)
    run = attempt(*FIREWALL, **DROP, poolnet_batches="1")
    assert (run.failed, run.changed) == ({"worker2"}, set())


def test_a_pool_that_jobs_flock_to_and_a_view_collector_are_named():
    with contextlib.ExitStack() as stack:
        stack.enter_context(neighbouring_pool())
        stack.enter_context(configured("submit1", f"FLOCK_TO = {GATE.hostname}"))
        stack.enter_context(configured("cm", f"CONDOR_VIEW_HOST = {GATE.hostname}:9618"))
        run = attempt(*FIREWALL, "--check", "--limit=cm,submit1", **DROP)
    assert re.search(rf"submit1: .*a worker of {GATE.hostname}.* in FLOCK_", run.output), run.output
    assert re.search(rf"cm: .*{GATE.hostname} in CONDOR_VIEW_HOST", run.output), run.output
    assert lines_to_admit(run)["pool_firewall_worker_networks"] == GATES


def test_the_running_collector_is_asked_and_a_pattern_needs_a_word_of_its_own():
    only_cm = (*FIREWALL, "--check", "--limit=cm")
    with configured("cm", "FLOCK_FROM = *.Example.org, condor@pool/10.77.0.96/29, fd77::99"):
        shell("cm", "sed -i /FLOCK_FROM/d /etc/condor/config.d/95-fault.config")  # no reconfig
        run = attempt(*only_cm, **DROP)
        assert "whoever else matches *.example.org (in FLOCK_FROM)" in run.output
        admitted = lines_to_admit(run)
        assert admitted == {"pool_firewall_submit_networks": ["10.77.0.96/29", GATE.ipv6]}
        play(*only_cm, **DROP, **admitted, pool_firewall_let_go="*.EXAMPLE.org")


@pytest.mark.idle("worker2")
def test_daemons_outside_the_shared_port_are_not_cut_off_and_are_named_as_unguarded():
    worker = NODES["worker2"]

    def startds_port():
        address = shell(worker.name, "cat $(condor_config_val STARTD_ADDRESS_FILE)", check=False)
        return "sock=" not in address and re.search(r":(\d+)\?", address)

    with restarted(worker.name, "USE_SHARED_PORT = False"):
        wait_for("the startd's new address", startds_port)
        run = play(*FIREWALL, "--limit=worker", **DROP)
        told = "Left unguarded, outside the shared port: condor_master, condor_startd."
        assert re.findall(rf"  (.*): {told}", run.output) == [worker.name], run.output
        assert can_connect("submit1", worker.ipv4, int(startds_port()[1]))
