"""`poolnet-health pool` and `now` as a monitor runs them."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from lab import jobs, pool
from lab.comings_and_goings import asleep, flocking_neighbour
from lab.faults import dropping, meanwhile, restarted, stopped, turned_off
from lab.health import fleet
from lab.podman import shell, wait_for
from lab.watchers import asked, command, wait_for_exit


def stopped_condor(node):
    return meanwhile(node, "systemctl stop condor", "systemctl start condor")


@pytest.mark.idle("worker2")
def test_a_sound_pool_is_healthy_though_a_worker_sorts_before_its_manager():
    with restarted("worker2", "NETWORK_HOSTNAME = A1.Pool.Test"):
        wait_for("its ad", lambda: "a1.pool.test" in asked("cm", "pool")["hosts"])
        wait_for_exit("submit1", "pool", 0, 60)
        assert shell("submit1", "poolnet-health pool", user="submitter").startswith("HEALTHY: 4 ")
    pool.wait_until_formed()


@pytest.mark.idle("worker2")
def test_a_sleeping_worker_is_no_fault():
    with asleep("worker2"):
        assert "1 asleep" in wait_for_exit("submit1", "pool", 0, 30)
        for source in ("ssh", "collector"):
            run, report = fleet(pool_health_source=source)
            assert (run.status, report["status"]) == (0, "healthy"), run.output
            assert [each["id"] for each in report["hosts"]["worker2"]["findings"]] == ["asleep"]
    wait_for("it to wake", lambda: "asleep" not in command("cm", "pool")[1])


def test_a_neighbour_that_flocks_in_is_no_host_of_the_pool():
    with flocking_neighbour():
        assert "4 hosts (4 healthy)" in wait_for_exit("submit1", "pool", 0, 10)
        run, report = fleet()
        assert (report["status"], report["not_in_inventory"]["count"]) == ("healthy", 0), run.output


@pytest.mark.idle
@pytest.mark.parametrize(
    "fault",
    [
        lambda: turned_off("cm", "COLLECTOR"),
        lambda: stopped("cm", "condor_collecto"),
        lambda: stopped_condor("cm"),
        lambda: dropping("cm", 'iif != "lo" tcp dport 9618'),
    ],
    ids=["turned off", "hung", "HTCondor stopped", "cut off"],
)
def test_a_collector_that_is_gone_is_critical_at_once(fault):
    with fault():
        status, text = command("submit1", "pool")
        assert (status, text.split()[0]) == (2, "CRITICAL:"), text
        assert "collector_unreachable" in text
        assert asked("submit1", "pool")["status"] == "critical"
    pool.wait_until_formed()


@pytest.mark.idle
def test_a_collector_that_lists_no_slot_is_critical():
    with stopped_condor("worker1"), stopped_condor("worker2"):
        for node, arguments in (("cm", "pool"), ("cm", "now"), ("submit1", "now")):
            assert "lists no slot" in wait_for_exit(node, arguments, 2, 90)
    wait_for_exit("cm", "now", 0)


@pytest.mark.idle
def test_an_open_incident_is_in_the_verdict():
    def is_open():
        return any(not each["end"] for each in asked("submit1", "history")["incidents"])

    with dropping("worker1", "ip saddr 10.77.0.11 tcp dport 9618"), ThreadPoolExecutor() as threads:
        threads.submit(jobs.runs_on, "worker1.pool.test", 40)
        wait_for("an incident", is_open)
        for arguments in ("now", "pool", "history"):
            assert command("submit1", arguments)[0] == 2, arguments
    wait_for("its end", lambda: not is_open())
