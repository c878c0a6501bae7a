"""What health says of the pool: how much of it was checked, and what is certain at once."""

import pytest
from lab.faults import dropping, meanwhile, restarted
from lab.health import faults, fleet, health
from lab.layouts import second_htcondor
from lab.playbooks import play
from lab.podman import shell, wait_for
from lab.pool import INVENTORY, wait_until_formed


@pytest.mark.parametrize(
    ("old", "new", "missing"),
    [
        ("[worker]", "[execute]", ["worker1.pool.test", "worker2.pool.test"]),
        ("worker2 ", "# ", ["worker2.pool.test"]),
        ("[central_manager]", "[head]", ["cm.pool.test"]),
    ],
)
def test_what_only_the_collector_knows_is_not_called_healthy(tmp_path, old, new, missing):
    inventory = tmp_path / "hosts.ini"
    inventory.write_text(INVENTORY.read_text().replace(old, new))
    run, report = fleet(inventory=inventory)
    assert (report["status"], run.status) == ("unknown", 0), run.output
    assert report["not_in_inventory"] == {"count": len(missing), "machines": missing}
    assert f"Checked only from outside: {len(missing)} machine" in " ".join(run.output.split())


def test_a_host_outside_the_limit_is_not_counted_twice():
    _run, report = fleet("--limit=worker1")
    assert (report["status"], report["left_out"]) == ("healthy", 3)
    assert report["not_in_inventory"]["count"] == 0


@pytest.mark.idle
def test_a_central_manager_that_starts_without_a_negotiator_is_critical_at_once():
    slow = "DAEMON_LIST = MASTER COLLECTOR\nNEGOTIATOR_UPDATE_INTERVAL = 300"
    with restarted("cm", slow):
        wait_for("the collector", lambda: shell("cm", "condor_status -collector", check=False))
        assert faults(health("cm"))["negotiator_missing"]["severity"] == "critical"
        run, report = fleet("--limit=submit1")
    assert (report["causes"][0]["id"], run.status) == ("negotiator_missing", 2), run.output
    wait_until_formed()


@pytest.mark.parametrize("seconds", [3, 25])  # Health gives up first, or condor_ping does.
def test_a_login_that_times_out_is_a_silent_collector_and_no_missing_credential(seconds):
    """A probe and the daemons' own connections pass. A new login stalls after its first step."""
    daemons = shell("worker1", "ss -Htn state established dport = 9618 | grep -oP ':\\K\\d+'")
    theirs = ", ".join(set(daemons.split()))
    stall = f"tcp dport 9618 ip saddr 10.77.0.21 tcp sport != {{ {theirs} }} ct reply bytes > 900"
    counting = "sysctl -w net.netfilter.nf_conntrack_acct={}"
    with dropping("cm", stall), meanwhile("cm", counting.format(1), counting.format(0)):
        run, report = fleet("--limit=worker1", pool_smoke_timeout=seconds)
    found = faults(report["hosts"]["worker1"])
    assert set(found) == {"collector_unreachable"}, run.output
    assert "does not answer" in found["collector_unreachable"]["summary"]


def test_after_the_firewall_alone_health_says_that_it_is_deployed_and_only_watches():
    play("site.yml", "--tags=firewall", pool_firewall_action="observe")
    try:
        run, report = fleet()
        assert report["status"] == "healthy", run.output
        assert "pool_firewall_action: drop" in " ".join(run.output.split())
        [deployed] = report["deployed"]
        assert deployed["why_stock"] == "site.yml has deployed only the firewall here"
        play("site.yml", "--tags=firewall", "--limit=!worker2", pool_firewall_action="drop")
        run, report = fleet()
        causes = [(c["id"], c["hosts"]) for c in report["causes"] if c["severity"] != "info"]
        assert (causes, run.status) == ([("firewall_not_enforcing", ["worker2"])], 2), run.output
    finally:
        play("playbooks/remove.yml", "--tags=firewall")


@pytest.mark.idle("worker2")
def test_a_process_is_called_by_its_whole_name():
    """Another HTCondor's collector, which has a port of its own, takes the pool's."""
    squat = (
        "systemd-run -q --collect --unit=squatter -E CONDOR_CONFIG=/etc/condor-ce/condor_config"
        " -E _CONDOR_USE_SHARED_PORT=False condor_collector -f -t -p 9618; sleep 1"
    )
    with second_htcondor("worker2"), restarted("worker2", "", squat, "systemctl stop squatter"):
        summary = faults(health("worker2"))["port_taken"]["summary"]
    assert summary.startswith("condor_collector (pid ")
