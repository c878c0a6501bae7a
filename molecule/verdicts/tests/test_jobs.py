"""What health says of jobs that the network has cut off, lost, held or kept from starting."""

import contextlib

import pytest
from lab import jobs
from lab.faults import configured, cut_off, dropping
from lab.health import faults, fleet, health
from lab.podman import shell, wait_for

pytestmark = pytest.mark.idle("worker2")
ON_WORKER2 = 'requirements = Machine == "worker2.pool.test"\n'
QUICK = "executable = /bin/true\ntransfer_executable = false\n" + ON_WORKER2


@pytest.fixture(autouse=True)
def _no_job_is_left():
    """On HTCondor 23 a job that has reconnected can take minutes to be removed."""
    yield
    jobs.as_user("condor_rm -all || true")
    shell("worker2", "pkill -KILL -x condor_starter || true")
    jobs.remove_all()


def wait_for_event(folder, text, count=1):
    wait_for(text, lambda: jobs.as_user(f"cat {folder}/job.log").count(text) >= count)


def test_jobs_whose_lease_ended_are_told_of_after_the_worker_is_back():
    # The default lease is 40 minutes.
    folder = jobs.submit(f"{jobs.SLEEPER}{ON_WORKER2}job_lease_duration = 20\n", 2)
    wait_for_event(folder, "Job executing", 2)
    ids = jobs.as_user("condor_q -af:j JobStatus").split()[::2]
    with cut_off("worker2"):
        wait_for_event(folder, "Job reconnection failed", 2)
    jobs.remove_all()
    lost = faults(health("submit1"))["jobs_lost"]
    assert lost["severity"] == "warning"
    assert all(each in lost["summary"] for each in ("2 jobs", "worker2.pool.test", *ids))
    run, report = fleet()
    assert ("jobs_lost", run.status) in [(each["id"], 2) for each in report["causes"]], run.output
    assert "jobs_lost" not in faults(health("submit1", since="2s"))


def test_jobs_that_reconnect_are_stranded_only_until_then():
    folder = jobs.start_sleepers(2, "worker2.pool.test")
    with cut_off("worker2"):
        attempts = "condor_q -af JobCurrentReconnectAttempt"
        wait_for("a failed attempt", lambda: "2" in jobs.as_user(attempts))
        stranded = faults(health("submit1"))["jobs_stranded"]
    assert "2 jobs" in stranded["summary"]
    assert "vacate" not in stranded["fix"]
    wait_for_event(folder, "Job reconnected", 2)
    # It stays in the ads, and is no sign of a fault however old it is.
    old = "condor_q -constraint 'time() - JobDisconnectedDate > 61' -af ProcId"
    wait_for("a minute to pass", lambda: len(jobs.as_user(old).split()) == 2)
    run, report = fleet()
    assert report["status"] == "healthy", run.output


def test_jobs_that_a_silent_server_holds_name_it_and_a_missing_file_is_no_fault():
    wait_for_event(jobs.submit(f"{QUICK}transfer_output_files = timed.out\n", 3), "was held", 3)
    assert faults(health("submit1")) == {}
    url = "transfer_input_files = http://someone:s3cret@gate.pool.test:8081/in?key=s3cret\n"
    with dropping("gate", "tcp dport 8081"):
        wait_for_event(jobs.submit(QUICK + url, 3), "was held", 3)
    result = health("submit1")
    summary = faults(result)["transfers_failing"]["summary"]
    assert all(each in summary for each in ("3 times", "gate.pool.test", "worker2.pool.test"))
    assert "s3cret" not in str(result)
    assert "gate.pool.test" in faults(health("worker2"))["transfers_failing"]["summary"]


def test_a_claim_that_times_out_is_not_said_to_block_the_schedd():
    failed = "grep 'Failed to send REQUEST_CLAIM' /var/log/condor/SchedLog"
    with contextlib.ExitStack() as stack:
        # By default the claim fails only after 45 s.
        stack.enter_context(configured("submit1", "STARTD_CONTACT_TIMEOUT = 5"))
        stack.enter_context(dropping("worker2", 'iif != "lo" tcp dport 9618'))
        jobs.submit(QUICK, 1)
        wait_for("a claim to fail", lambda: shell("submit1", failed, check=False))
        finding = faults(health("submit1"))["peer_unreachable"]
    assert "claim" in finding["summary"]
    assert "block" not in finding["summary"]
    assert (finding["severity"], finding["cure"]) == ("warning", {})
