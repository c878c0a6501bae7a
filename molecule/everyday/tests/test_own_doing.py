"""Health knows what our playbooks did, and what it advises leads on from there."""

import pytest
from lab import jobs, short_jobs
from lab.comings_and_goings import switched_off
from lab.faults import meanwhile
from lab.health import fleet
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for, write
from lab.pool import GATE, can_connect
from lab.watchers import command, wait_for_exit

SITE_FILE = "/etc/condor/config.d/99-site.config"
ENFORCING = {"pool_firewall_action": "drop"}


def findings(status="healthy", **variables):
    """By id and host, without those that other tests and a first run leave."""
    run, report = fleet(**variables)
    assert (report["status"], run.status) == (status, 0 if status == "healthy" else 2), run.output
    return {
        (each["id"], host): each
        for host, entry in report["hosts"].items()
        for each in entry["findings"]
        if each["id"] != "firewall_not_enforcing"
        and (each["id"], host) != ("callers_refused", "cm")
    }


def set_by_the_site(line):
    write("worker1", SITE_FILE, f"{line}\n")
    shell("worker1", "condor_reconfig; sleep 3")


@pytest.fixture
def site_file():
    with meanwhile("worker1", ":", f"rm -f {SITE_FILE}; condor_reconfig; sleep 3"):
        yield


@pytest.mark.usefixtures("site_file")
def test_a_sites_list_of_cron_jobs_is_no_drift_and_the_fix_brings_the_summary_back():
    set_by_the_site("STARTD_CRON_JOBLIST = CHECK")
    found = findings()
    assert set(found) == {("summary_not_published", "worker1")}
    told = found["summary_not_published", "worker1"]
    assert SITE_FILE in told["summary"]
    assert "Add POOLNET to" in told["fix"]
    assert "STARTD_CRON_JOBLIST" in wait_for_exit("cm", "pool", 3, 240)
    set_by_the_site("STARTD_CRON_JOBLIST = CHECK, poolnet")
    assert findings() == {}
    wait_for_exit("cm", "pool", 0)


@pytest.mark.usefixtures("site_file")
def test_a_setting_that_a_later_file_overrides_names_that_file_and_not_site_yml():
    set_by_the_site("POOLNET_SHARED_PORT_MAX_WAITING = 7")
    [drift] = (f for f in fleet()[1]["hosts"]["worker1"]["findings"] if f["id"] == "drift")
    assert SITE_FILE in drift["summary"]
    assert drift["fix"].startswith("Take that setting out of")
    set_by_the_site("")
    assert findings() == {}


def test_a_caller_that_only_the_servers_admit_so_far_needs_site_yml_and_no_variable():
    firewall, gate = ("site.yml", "--tags=firewall"), [GATE.ipv4, GATE.ipv6]
    wanted = ENFORCING | {"pool_firewall_submit_networks": gate}
    play(*firewall, "--limit=worker", pool_firewall_let_go=gate, **ENFORCING)
    play(*firewall, "--limit=cm,submit1", **wanted)
    assert not can_connect(GATE.name, "10.77.0.21")
    found = findings("warning", **wanted)
    assert {key: each["severity"] for key, each in found.items()} == {
        ("rollout_unfinished", "worker1"): "warning",
        ("rollout_unfinished", "worker2"): "info",
    }
    assert GATE.ipv4 in found["rollout_unfinished", "worker1"]["summary"]
    assert found["rollout_unfinished", "worker1"]["fix"].startswith("Run site.yml for this host")
    play(*firewall, "--limit=worker", **wanted)
    assert can_connect(GATE.name, "10.77.0.21")
    assert findings(**wanted) == {}
    play(*firewall, pool_firewall_action="admit")


def test_a_setting_that_has_reached_one_host_is_missed_on_the_others():
    tuning = ("site.yml", "--tags=sysctl", "--limit=worker1")
    wanted = {"poolnet_condor_settings": {"MAX_ACCEPTS_PER_CYCLE": 9}}
    play(*tuning, **wanted)
    assert set(findings(**wanted)) == {
        ("rollout_unfinished", h) for h in ("worker2", "submit1", "cm")
    }
    play(*tuning)
    assert findings() == {}


def test_a_drain_and_a_retirement_are_told_as_such_until_site_yml_ends_them():
    retire = {"poolnet_retire_hosts": "worker2", "poolnet_drain_timeout": 5}
    with jobs.sleeping(1, "worker2.pool.test"):
        assert attempt("playbooks/retire.yml", **retire).status == 2
        assert set(findings()) == {("draining", "worker2")}
        wait_for("its summary", lambda: "1 draining" in command("cm", "pool")[1])
    play("playbooks/retire.yml", poolnet_retire_hosts="worker2")
    for source in ("ssh", "collector"):
        assert set(findings(pool_health_source=source)) == {("retired", "worker2")}
    assert "retired" in wait_for_exit("worker2", "now", 0, 0)
    wait_for_exit("cm", "pool", 0, 0)
    with switched_off("worker2"):
        assert set(findings()) == {("retired", "worker2")}

    play("site.yml")
    shell("worker2", "systemctl start condor")
    assert jobs.runs_on("worker2.pool.test", 120)
    assert findings() == {}
    short_jobs.stop(["worker2"])
    with switched_off("worker2"):
        assert fleet()[1]["causes"][0]["id"] == "host_unreachable"
