"""Faults B to E for real: each is reported, with no false finding, and clears when it is mended."""

import pytest
from lab import jobs
from lab.cures import DOOMED_SLEEPER, FIVE_PORTS, clear_strangled
from lab.faults import (
    client_outcomes,
    collector_swamped,
    configured,
    dropping,
    without_ad_file,
)
from lab.health import faults, fleet, health, wait_until_healthy
from lab.podman import shell, wait_for
from lab.streams import stalled_stream

pytestmark = pytest.mark.idle


def queue_answers():
    return jobs.as_user("timeout 15 condor_q > /dev/null 2>&1 && echo yes || true") == "yes"


def logged(node, log, text):
    return int(shell(node, f"cat /var/log/condor/{log} | grep -c '{text}' || true"))


@pytest.fixture
def receiver():
    with stalled_stream() as pid:
        yield pid


def test_e_a_job_that_does_not_read(receiver):
    _run, report = fleet()
    found = {host: faults(entry) for host, entry in report["hosts"].items() if faults(entry)}
    assert {host: set(ids) for host, ids in found.items()} == {
        "worker1": {"receiver_stalled"},
        "worker2": {"receiver_stalled"},
    }
    [stalled] = found["worker1"]["receiver_stalled"]["evidence"]["connections"]
    [sender] = found["worker2"]["receiver_stalled"]["evidence"]["connections"]
    assert stalled["pid"] == receiver
    assert (stalled["end"], stalled["in_job"], sender["end"]) == ("receiver", True, "sender")
    assert stalled["local"] == sender["remote"] == "10.77.0.21:5555"

    shell("worker1", f"kill -USR1 {receiver}")
    assert [health(node)["status"] for node in ("worker1", "worker2")] == ["healthy", "healthy"]


def test_e_loss_on_the_network_is_not_blamed_on_the_receiver(receiver):
    shell("worker1", f"kill -USR1 {receiver}")
    wait_for("it to read", lambda: "persist" not in shell("worker2", "ss -Htno dport = 5555"))
    with dropping("worker1", "tcp dport 5555"):
        wait_for("loss", lambda: "backoff" in shell("worker2", "ss -Htni dport = 5555"))
        assert faults(health("worker2")) == {}


def test_c_a_warning_comes_before_a_range_is_used_up():
    with configured("submit1", "LOWPORT = 20000\nHIGHPORT = 29999"):
        found = faults(health("submit1"))
    assert {name: each["severity"] for name, each in found.items()} == {
        "ports_exhausted": "warning"
    }


def test_c_a_range_of_five_ports():
    with configured("submit1", FIVE_PORTS):
        jobs.submit(DOOMED_SLEEPER, 10)
        wait_for("errno 99", lambda: logged("submit1", "S*Log", "errno = 99"))
        found = faults(health("submit1"))
    # The schedd answers nobody while it retries for a port.
    assert set(found) - {"daemon_silent"} == {"ports_exhausted"}
    evidence = found["ports_exhausted"]["evidence"]
    assert (evidence["range"], evidence["size"]) == ("9600-9604", 5)
    assert "errno = 99" in evidence["sample"]
    assert "pool_sysctl_free_outbound_ports" in found["ports_exhausted"]["fix"]

    clear_strangled()
    assert jobs.copy_files(10) == 10
    # Its lines are still within `since`, but the range has gone.
    wait_for("it to clear", lambda: health("submit1")["status"] == "healthy", 60)


def test_d_a_worker_goes_while_the_schedd_holds_its_claims_for_parallel_jobs():
    dedicated = (
        'DedicatedScheduler = "DedicatedScheduler@submit1.pool.test"\n'
        "STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler"
    )
    # By default the schedd gives its idle claims back only after ten minutes.
    with configured("worker2", dedicated), configured("submit1", "UNUSED_CLAIM_TIMEOUT = 10"):
        parallel = "universe = parallel\nmachine_count = 4\nexecutable = /bin/true\n"
        folder = jobs.submit(parallel + "transfer_executable = false\n", 1)
        jobs.as_user(f"condor_wait -wait 90 {folder}/job.log")
        assert queue_answers()
        with dropping("worker2", "tcp dport 9618"):
            wait_for("condor_q to freeze", lambda: not queue_answers())
            found = faults(health("submit1"))
        wait_for("condor_q to answer", queue_answers)
    assert set(found) - {"daemon_silent"} == {"peer_unreachable"}
    [peer] = found["peer_unreachable"]["evidence"]["peers"]
    assert (peer["machine"], peer["listed_by_collector"]) == ("worker2.pool.test", True)
    assert peer["schedd_seconds"] >= 10
    wait_until_healthy("submit1")


def test_the_ad_file_is_deleted():
    with without_ad_file("worker1"):
        assert set(faults(health("worker1"))) == {"ad_file_wrong"}
    assert health("worker1")["status"] == "healthy"


def test_b_stock_drops_the_clients_of_a_busy_collector():
    with collector_swamped(clients=5):
        assert client_outcomes(5) == ["lost"] * 5
        result = health("cm")
    found = faults(result)
    # On a slow machine the pause is long enough for the host's own daemons to time out, too.
    assert set(found) >= {"endpoint_busy", "daemon_stopped"}
    evidence = found["endpoint_busy"]["evidence"]
    assert (evidence["daemon"], evidence["queue_depth"], evidence["backlog"]) == (
        "collector",
        4097,
        4096,
    )
    assert evidence["clients_lost"] >= 5
    assert "server was busy" in evidence["sample"]
    assert "COLLECTOR_QUERY_WORKERS" in found["endpoint_busy"]["fix"]
    assert result["exit"] == 2
    assert shell("cm", r"ss -xl | grep -o '@[0-9a-f]\{64\}' | head -1")[1:] not in str(result)

    wait_until_healthy("cm")


def test_b_an_endpoint_that_has_gone_is_not_busy():
    before = logged("cm", "SharedPortLog", "server was busy")
    shell("cm", "condor_ping -addr '<10.77.0.10:9618?sock=nobody>' READ", check=False)
    assert logged("cm", "SharedPortLog", "server was busy") > before
    assert health("cm")["findings"] == []
