"""A sound pool on the stock daemon, which never ran site.yml. With fault A, which is no fault."""

import pytest
from lab import jobs
from lab.health import fleet, health
from lab.nodes import snapshot
from lab.playbooks import ad_hoc
from lab.podman import shell


@pytest.mark.idle
def test_an_idle_pool_is_healthy_and_is_left_as_it_was():
    before = snapshot()
    run, report = fleet()
    assert {
        host: entry["findings"] for host, entry in report["hosts"].items() if entry["findings"]
    } == {}
    assert "HEALTHY: 4 hosts (4 healthy). 10 of 10 paths answered." in run.output
    assert (run.status, run.changed) == (0, set())
    assert snapshot() == before


@pytest.mark.idle
def test_a_each_running_job_has_one_outbound_connection():
    with jobs.sleeping(12):
        result = ad_hoc("port_info", "submit1", "--become")
        seen_by_ss = shell("submit1", "ss -Htnp state established | grep -c condor_shadow")
    assert result["daemons"]["shadow"]["outbound"] == int(seen_by_ss) == 12
    assert result["daemons"]["shared_port"]["listening"] == [9618]
    assert (result["running_jobs"], result["ports_per_job"]) == (12, 1)
    assert result["headroom"]["more_jobs"] > 1000
    assert result["bypassing"] == {}


def test_a_busy_pool_is_healthy():
    jobs.start_sleepers(12)
    copies = "executable = /bin/cp\ntransfer_executable = false\narguments = input copy\n"
    jobs.submit(copies + "transfer_input_files = input\n", 20, "head -c 20M /dev/urandom > input")
    _run, report = fleet()
    jobs.remove_all()
    assert report["status"] == "healthy", report
    assert report["hosts"]["submit1"]["headroom"]["running_jobs"] >= 12


def test_without_root_it_is_not_healthy_but_unknown():
    result = ad_hoc("health", "submit1", fail_on="Unknown")
    assert (result["status"], result["findings"], result["exit"]) == ("unknown", [], 2)
    assert "needs root" in " ".join(result["unchecked"])
    assert health("submit1", fail_on="unknown")["exit"] == 0
