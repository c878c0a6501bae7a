"""A pool whose logs go to syslog, where journald takes them."""

import re
import shlex
import time

import pytest
from lab import jobs, journey, pool, short_jobs, watchers
from lab.callers import monitor_is_served
from lab.faults import configured, cut_off, meanwhile
from lab.health import faults
from lab.playbooks import attempt
from lab.podman import shell, wait_for

ALL_OF_THEM = "LOG_TO_SYSLOG = True"
SOME = "\n".join(f"{name}_LOG = SYSLOG" for name in ("MASTER", "COLLECTOR", "SHARED_PORT"))
LAYOUT = pool.Layout(
    settings={"central_manager": SOME, "submit": ALL_OF_THEM, "worker": ALL_OF_THEM}
)
CRASH = "The SCHEDD (pid 77) died due to signal 11 (Segmentation fault)"
NO_STORAGE = "/etc/systemd/journald.conf.d/none.conf"


@pytest.mark.timeout(3600)
def test_the_whole_journey():
    pool.up(layout=LAYOUT)
    with journey.taken_over():
        lines_of_users_and_jobs_do_not_count()
        short_jobs.stop()
        a_crash_is_named_with_its_reason()
        a_lost_job_is_named_with_its_worker()
        without_a_journal_the_logs_are_unchecked()


def test_a_monitor_that_only_the_journal_shows_keeps_a_manager_from_enforcing():
    pool.up(layout=LAYOUT)
    assert monitor_is_served()
    run = attempt("site.yml", "--tags=firewall", "--limit=cm", pool_firewall_action="drop")
    assert run.failed == {"cm"}, run.output
    assert re.search(rf"{pool.GATE.ipv4} \(.*in CollectorLog", run.output), run.output
    assert monitor_is_served()


def now_on(node):
    return watchers.asked(node, "now")


def incidents_on(node):
    return watchers.asked(node, "history")["incidents"]


def lines_of_users_and_jobs_do_not_count():
    as_the_master = ["-p", "daemon.info", "-t", "condor_master", CRASH]
    jobs.as_user(shlex.join(["logger", *as_the_master]))
    arguments = " ".join(f"'{each}'" for each in as_the_master)
    logger = (
        f'executable = /usr/bin/logger\ntransfer_executable = false\narguments = "{arguments}"\n'
    )
    for where in ("universe = local\n", 'requirements = Machine == "worker1.pool.test"\n'):
        jobs.as_user(f"condor_wait -wait 120 {jobs.submit(logger + where, 1)}/job.log")
    for node, count in (("submit1", 2), ("worker1", 1)):
        assert shell(node, "journalctl -t condor_master").count(CRASH) == count
        found = now_on(node)
        assert (found["status"], found["unchecked"]) == ("healthy", []), found
        assert "daemon_crashing" not in [each["id"] for each in found["findings"]]


def a_crash_is_named_with_its_reason():
    """The startd runs again by the time that health looks, so only the log shows it."""
    failures = "journalctl -t condor_master | grep 'STARTD.*exited with status 4'"
    with configured("worker1", "POLLING_INTERVAL = soon"):
        wait_for("the startd to fail", lambda: shell("worker1", failures, check=False))
    shell("worker1", "condor_on -subsystem STARTD")
    assert jobs.runs_on("worker1.pool.test", 120)
    [crash] = [e for e in now_on("worker1")["findings"] if e["id"] == "daemon_crashing"]
    assert "The startd exited with status 4" in crash["summary"]
    assert "The reason: Invalid result (not an integer) for POLLING_INTERVAL" in crash["summary"]
    wait_for("the record", lambda: "daemon_crashing" in [e["id"] for e in incidents_on("worker1")])
    wait_for("it to be over", lambda: now_on("worker1")["status"] == "healthy", 300)


def a_lost_job_is_named_with_its_worker():
    """A line in the journal lacks the job's id, with which it begins in a file."""
    # The default lease is 40 minutes.
    on_worker2 = 'requirements = Machine == "worker2.pool.test"\njob_lease_duration = 20\n'
    folder = jobs.submit(jobs.SLEEPER + on_worker2, 1)
    wait_for("it to run", lambda: "Job executing" in jobs.as_user(f"cat {folder}/job.log"))
    job = jobs.as_user(f"condor_q -af:j Iwd | grep {folder}").split()[0]
    time.sleep(3)
    began = time.time()
    with cut_off("worker2"):
        wait_for("its loss", lambda: "reconnection failed" in jobs.as_user(f"cat {folder}/job.log"))
    # The shadow named its job before this period.
    found = watchers.asked("submit1", f"now --since {round(time.time() - began) + 1}s")
    lost = faults(found)["jobs_lost"]
    assert lost["jobs"] == [job], lost
    assert lost["peers"] == ["worker2.pool.test"], lost
    wait_for("the record", lambda: any(job in e["jobs"] for e in incidents_on("submit1")))
    assert "worker2.pool.test" in watchers.command("submit1", f"job {job}")[1]
    watchers.remove_jobs()


def without_a_journal_the_logs_are_unchecked():
    restart = "systemctl restart systemd-journald"
    turn_off = (
        f"printf '[Journal]\\nStorage=none\\n' | install -D /dev/stdin {NO_STORAGE}; {restart};"
        " rm -r /var/log/journal/*"
    )
    with meanwhile("cm", turn_off, f"rm {NO_STORAGE}; {restart}"):
        found = now_on("cm")
    assert found["status"] == "unknown", found
    assert "they go to syslog, and the journal has no line" in found["unchecked"][0]
