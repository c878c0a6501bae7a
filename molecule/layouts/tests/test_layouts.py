"""Pools as sites really have them, taken over and given back under short jobs."""

import contextlib
import re

from lab import pool, short_jobs
from lab.cures import reports_to
from lab.firewalls import enforce_in_every_run
from lab.health import faults, fleet, health
from lab.layouts import CE_CONFIG, HAD, start_ce
from lab.nodes import is_master_reachable, serving, snapshot
from lab.playbooks import attempt, handoff, play
from lab.podman import shell, wait_for, write
from lab.pool import HOST_BASED, POOL, Layout, Node, can_connect, wait_until_formed

CM2 = Node("cm2", 12, "central_manager", "central_manager")


def start_pool(**layout):
    pool.up(layout=Layout(**layout))
    enforce_in_every_run()
    short_jobs.start()


@contextlib.contextmanager
def taken_over(members=POOL, **variables):
    """Yields the run of site.yml. A second changes nothing, and removal leaves no trace."""
    before = snapshot(members)
    run = play("site.yml", **variables)
    assert {serving(node.name).kind for node in members} == {"python"}
    assert not play("site.yml", **variables).changed
    yield run
    play("playbooks/remove.yml")
    assert {serving(node.name).kind for node in members} == {"stock"}
    assert snapshot(members) == before


def test_a_second_htcondor_is_never_touched_unless_it_is_named():
    start_pool(before_condor=lambda node: node.name == "submit1" and start_ce(node.name))
    start_ce("worker1")

    def the_others():
        count = "grep -c SIGHUP /var/lib/condor-ce/log/MasterLog || true"
        return [(serving(name, "condor-ce"), shell(name, count)) for name in ("submit1", "worker1")]

    before = the_others()
    with taken_over():
        assert {each["address"][-5:] for each in handoff("worker1")["probes"]} == {":9618"}
        run, report = fleet(pool_health_since="5s")
        assert report["status"] == "healthy", run.output
    assert the_others() == before

    ours = serving("worker1")
    only_ce = ("--limit=worker1", "--tags=shared_port")
    play("site.yml", *only_ce, poolnet_condor_config=CE_CONFIG)
    assert (serving("worker1", "condor-ce").kind, serving("worker1")) == ("python", ours)
    probes = handoff("worker1", condor_config=CE_CONFIG)["probes"]
    assert {each["address"][-5:] for each in probes} == {":9619"}
    play("playbooks/remove.yml", *only_ce, poolnet_condor_config=CE_CONFIG)
    assert (serving("worker1", "condor-ce").kind, serving("worker1")) == ("stock", ours)

    # With the pool's own HTCondor stopped, the other is not taken for it.
    short_jobs.stop(["worker1"])
    shell("worker1", "systemctl stop condor")
    before = the_others()
    assert "HTCondor is not running here" in play("site.yml", *only_ce).output
    assert "daemon_down" in faults(health("worker1"))
    assert the_others() == before


def test_two_central_managers_with_had_keep_one_negotiator():
    both = "COLLECTOR_HOST = cm.pool.test, cm2.pool.test"
    start_pool(
        more_nodes=[CM2], settings={"all": both, "central_manager": HAD.format(second="cm2")}
    )

    def negotiators():
        return [shell(name, "pgrep condor_negotiat", check=False) for name in ("cm", "cm2")]

    def started():
        count = "grep -c 'Started.*condor_negotiator' /var/log/condor/MasterLog || true"
        return [shell(name, count) for name in ("cm", "cm2")]

    def reconfigs(name):
        log = shell(name, "cat /var/log/condor/MasterLog")
        return set(re.findall(r"(\S+) Sent SIGHUP to COLLECTOR ", log))

    wait_for("HAD to settle", lambda: list(map(bool, negotiators())) == [True, False])
    before = negotiators(), started()
    with taken_over((*POOL, CM2)) as run:
        assert "condor_on" not in run.output
        assert "cm2: Tools such as condor_reconfig cannot reach" in run.output
        assert not re.search(r"cm, cm2: set the running shared port daemon", run.output)
        split = play("site.yml", "--tags=collector", pool_collector_children=2)
        assert re.fullmatch(r"cm\S+(sock=\w+), cm2\S+\1", reports_to("worker1")), split.output
        asked, report = fleet(pool_health_since="5s", pool_collector_children=2)
        # As the run said, the masters under HAD take minutes to learn their address.
        found = {(each["id"], host) for each in report["causes"] for host in each["hosts"]}
        assert found <= {("address_unusable", "cm"), ("address_unusable", "cm2")}, asked.output
        assert not report["counts"]["unknown"], asked.output
    assert (negotiators(), started()) == before
    # In one second, the two collectors would block each other.
    assert reconfigs("cm")
    assert not reconfigs("cm") & reconfigs("cm2")


def test_a_collector_on_another_port_with_host_based_security():
    settings = {
        "all": "COLLECTOR_HOST = $(CONDOR_HOST):9628",
        "worker": "ALLOW_ADMINISTRATOR = *.pool.test",
    }
    refusal = ("/etc/condor/config.d/50-site.config", "DENY_ADMINISTRATOR = *\n")
    start_pool(
        settings=settings,
        security=HOST_BASED,
        before_condor=lambda node: node.name == "worker1" and write(node.name, *refusal),
    )
    with taken_over() as run:
        assert can_connect("worker1", "10.77.0.10", 9628)
        assert not can_connect("gate", "10.77.0.10", 9628)
        assert re.search(r"worker1: Tools such as .* for up to six minutes", run.output)
        assert is_master_reachable("cm")
        assert is_master_reachable("worker2")


def test_a_collector_outside_the_shared_port():
    outside = "SHARED_PORT_ARGS = -p 9518\nCOLLECTOR_USES_SHARED_PORT = False"
    # At the lab's pace the negotiator stalls with the collector, and a wait for it would do.
    usual_pace = "NEGOTIATOR_INTERVAL = 60\nNEGOTIATOR_CYCLE_DELAY = 20"
    start_pool(settings={"central_manager": f"{outside}\n{usual_pace}"})
    with taken_over():
        assert can_connect("worker1", "10.77.0.10", 9518)
        assert not can_connect("gate", "10.77.0.10", 9518)
        assert not can_connect("gate", "10.77.0.10", 9618)


def test_a_pool_wide_shared_port_port_leaves_the_central_manager_on_the_collectors():
    start_pool(settings={"all": "SHARED_PORT_PORT = 9700"})
    with taken_over():
        before = serving("cm")
        run = play("site.yml", "--limit=cm", shared_port_restart=True)
        assert "pending" not in run.output
        assert serving("cm") == before
        for address, port in (("10.77.0.10", 9618), ("10.77.0.21", 9700)):
            assert can_connect("submit1", address, port)
            assert not can_connect("gate", address, port)


def test_the_collectors_port_moves_by_the_manuals_steps_and_no_sooner():
    def name_collectors(value, names):
        for name in names:
            write(name, "/etc/condor/config.d/50-site.config", f"COLLECTOR_HOST = {value}\n")
            shell(name, "condor_reconfig")

    both, everyone = "$(CONDOR_HOST):9700, $(CONDOR_HOST):9618", [node.name for node in POOL]
    move = ("site.yml", "--limit=cm")
    start_pool()
    play("site.yml")
    name_collectors(both, ["cm", "submit1", "worker1"])
    run = attempt(*move, shared_port_restart=True)
    assert "which COLLECTOR_HOST does not name on worker2.pool.test." in run.output
    assert can_connect("worker2", "10.77.0.10", 9618)

    name_collectors(both, everyone)
    play(*move)
    play(*move, shared_port_restart=True)
    name_collectors("$(CONDOR_HOST):9700", everyone)
    assert "the port is" not in play("site.yml").output
    wait_until_formed()
    assert not can_connect("gate", "10.77.0.10", 9700)
    assert not can_connect("worker2", "10.77.0.10", 9618)
