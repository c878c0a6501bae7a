"""Workers that no inventory names, and one that it names and nobody logs in to."""

import time

import pytest
from lab import cloud, jobs, pool, watchers
from lab.faults import dropping
from lab.health import fleet
from lab.measure import ssh_commands
from lab.nodes import serving, snapshot
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for
from package.copies import build_tarball, make_clone

SETTINGS = {"pool_firewall_worker_networks": cloud.NETWORKS, "pool_firewall_action": "drop"}
RETIRE = "playbooks/retire.yml"
IN_THE_CLOUD = 'requirements = regexp("^cloud", Machine)\n'


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return build_tarball(make_clone(tmp_path_factory.mktemp("clone")))


@pytest.fixture(scope="module", autouse=True)
def _deployed():
    play("site.yml", **SETTINGS)


def listed():
    return set(shell("cm", "condor_status -af Machine").split())


def test_a_fleet_grows_and_shrinks_under_jobs_with_no_run_on_the_servers_and_no_alarm(tarball):
    began, before, fleet_ = time.time(), snapshot(), [cloud.worker(n) for n in (1, 2)]
    folder = jobs.submit(jobs.SLEEPER.replace("3600", "15") + IN_THE_CLOUD, 400)
    for each in fleet_:
        cloud.launch(each, tarball)
    for each in fleet_:
        cloud.wait_until_joined(each)
        assert serving(each.name).kind == "python"
        assert not pool.can_connect("gate", each.ipv4)
        wait_for("a job there", lambda n=each: shell(n.name, "pgrep -x sleep", check=False))
    run, report = fleet(**SETTINGS)
    assert report["status"] == "healthy", run.output
    assert report["not_in_inventory"]["machines"] == [each.hostname for each in fleet_]
    assert report["hosts"]["submit1"]["paths"]["cloud1.pool.test"]["outcome"] == "answered"
    assert snapshot() == before

    play(RETIRE, poolnet_retire_hosts=f"CLOUD1.pool.test, {fleet_[1].ipv4}", **SETTINGS)
    assert listed() == {"worker1.pool.test", "worker2.pool.test"}
    for each in fleet_:
        cloud.terminate(each)
    time.sleep(45)
    run, report = fleet(pool_health_since=f"{time.time() - began:.0f}s", **SETTINGS)
    assert (report["status"], report["incidents"]) == ("healthy", []), run.output
    assert jobs.as_user(f"cat {folder}/job.log").count("Job terminated") >= 8
    assert jobs.disturbances() == []
    assert snapshot() == before
    jobs.remove_all()


def test_one_that_vanishes_with_jobs_is_an_incident(tarball):
    node = cloud.worker(3)
    cloud.launch(node, tarball)
    cloud.wait_until_joined(node)
    watchers.start_afresh()
    # The default lease is 40 minutes.
    jobs.submit(f"{jobs.SLEEPER}job_lease_duration = 30\n{IN_THE_CLOUD}", 2)
    wait_for("two jobs", lambda: shell(node.name, "pgrep -cx sleep", check=False) == "2")
    ids = jobs.as_user("condor_q -af:j Owner").split()[::2]
    cloud.terminate(node)
    shell("submit1", f"ss --kill dst {node.ipv4}")  # as their keepalives would, after six minutes
    wait_for(
        "them to be given up",
        lambda: len(jobs.as_user("grep -s '^024' jobs-*/job.log || true").splitlines()) == 2,
    )
    time.sleep(20)
    run, report = fleet(pool_smoke_timeout=4, **SETTINGS)
    [incident] = report["incidents"]
    assert (incident["hosts"], sorted(incident["jobs"])) == ([node.hostname], ids), run.output
    assert {each["effect"] for each in incident["job_costs"]} == {"reran"}
    jobs.remove_all()
    play(RETIRE, poolnet_retire_hosts="cloud3", **SETTINGS)
    assert node.hostname not in listed()
    again = attempt(RETIRE, poolnet_retire_hosts="cloud3,worker1", **SETTINGS)
    assert ("neither the inventory nor the collector" in again.output, again.changed) == (
        True,
        set(),
    )


@pytest.mark.idle("worker2")
def test_a_windows_worker_is_admitted_probed_and_retired_and_never_logged_in_to(tmp_path):
    """Only its inventory entry is Windows's."""
    inventory = tmp_path / "hosts.ini"
    inventory.write_text(
        pool.INVENTORY.read_text().replace("worker2 ", "worker2 ansible_connection=winrm ")
    )
    options = SETTINGS | {"inventory": inventory}
    run = play("site.yml", "-vvv", **options)
    assert "worker2: Handoffs were answered on 2 paths." in run.output
    assert ("10.77.0.22" in ssh_commands(run), run.changed) == (False, set())
    assert pool.can_connect("worker2", "10.77.0.10")
    with dropping("worker2", 'iif != "lo" tcp dport 9618'):
        assert attempt("playbooks/smoke.yml", pool_smoke_timeout=2, **options).failed == {"worker2"}
        report = fleet(pool_smoke_timeout=2, **options)[1]
        assert (report["causes"][0]["id"], report["causes"][0]["hosts"]) == (
            "path_broken",
            ["worker2"],
        )
    jobs.start_sleepers(1, "worker2.pool.test")
    late = attempt(RETIRE, poolnet_retire_hosts="worker2", poolnet_drain_timeout=5, **options)
    assert (late.status, jobs.running(), jobs.disturbances()) == (2, 1, []), late.output
    play(
        RETIRE,
        poolnet_retire_hosts="worker2",
        poolnet_drain_timeout=1,
        poolnet_retire_evict=True,
        **options,
    )
    assert "worker2.pool.test" not in listed()
    assert not pool.can_connect("worker2", "10.77.0.10")
    jobs.remove_all()
    shell("worker2", "systemctl start condor")
    play("site.yml", **SETTINGS)
