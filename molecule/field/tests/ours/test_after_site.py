"""The same pool once site.yml has run."""

import pytest
from lab.faults import client_outcomes, collector_swamped, dropping, meanwhile
from lab.health import PAGE, faults, fleet, health, wait_until_healthy
from lab.nodes import serving, wait_until_ready
from lab.podman import shell, wait_for


def clients_waiting():
    """Those from submit1 that our daemon has in hand."""
    return len(
        shell(
            "cm", "ss -Htnp state established dst 10.77.0.11 | grep poolnet", check=False
        ).splitlines()
    )


def test_a_converged_pool_is_healthy():
    run, report = fleet()
    assert (report["status"], run.status) == ("healthy", 0), run.output


@pytest.mark.idle
def test_b_ours_serves_the_clients_of_a_busy_collector():
    assert serving("cm")[0] == "python"
    with collector_swamped(clients=5):
        wait_for("the clients to wait", lambda: clients_waiting() >= 5)
        found = faults(health("cm"))
    assert client_outcomes(5) == ["served"] * 5
    assert set(found) >= {"endpoint_busy", "daemon_stopped"}
    assert "holding its clients" in found["endpoint_busy"]["evidence"]["sample"]
    wait_until_healthy("cm")


@pytest.mark.idle("worker1")
def test_drift_a_capped_backlog_and_a_long_keepalive():
    fault = "sysctl -w net.core.somaxconn=128; nft list ruleset > /root/rules; nft flush ruleset"
    remedy = "sysctl -w net.core.somaxconn=4096; nft -f /root/rules"
    with meanwhile("worker1", fault, remedy):
        found = faults(health("worker1", nat_idle_timeout="240"))
    assert set(found) == {"drift", "backlog_capped", "keepalive_too_long"}
    assert found["drift"]["evidence"]["differences"] == [
        "net.core.somaxconn is 128, and was deployed as 4096",
        "the nftables rules in force are not the ones deployed",
        "refused callers are not being recorded",
    ]
    assert health("worker1")["status"] == "healthy"


def test_the_report_names_a_blocked_path_and_a_host_that_ansible_cannot_reach():
    gone = "{{ 2222 if inventory_hostname == 'worker1' else 22 }}"
    with dropping("worker2", "ip6 saddr fd77::11 tcp dport 9618 tcp flags syn"):
        run, report = fleet(ansible_port=gone, pool_smoke_timeout=2)
    found = {host: set(faults(entry)) for host, entry in report["hosts"].items() if faults(entry)}
    assert found == {"worker1": {"host_unreachable"}, "worker2": {"path_broken"}}
    told = " ".join(run.output.split())
    assert "On submit1: worker2 cannot be reached at [fd77::22]:9618" in told
    assert "The pool has critical faults" in PAGE.read_text()
    assert run.status == 2


def test_a_limit_still_probes_the_servers():
    run, report = fleet("--limit=worker1")
    assert report["hosts"]["worker1"]["paths"] == {
        "cm": {"outcome": "answered"},
        "submit1": {"outcome": "answered"},
    }
    assert "Not checked: 3 hosts outside --limit or the sample." in " ".join(run.output.split())


@pytest.mark.idle("worker2")
def test_a_host_whose_master_has_ended():
    with meanwhile("worker2", "systemctl stop condor", "systemctl start condor"):
        assert set(faults(health("worker2"))) == {"daemon_down"}
    wait_until_ready("worker2")
