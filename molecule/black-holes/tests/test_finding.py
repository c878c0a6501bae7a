"""Without the gate: what a bad worker costs, and what the watcher says of it."""

import time

import pytest
from lab import black_holes, health, jobs, watchers
from lab.black_holes import count_starts, seconds_until
from lab.faults import configured
from lab.podman import wait_for


def black_holes_since(began):
    told = watchers.asked("submit1", f"history --since {time.time() - began:.0f}s")["incidents"]
    return [each for each in told if each["id"] == "black_hole"]


def test_a_worker_that_nobody_suspects_is_named_with_the_jobs_that_it_ate(deploy, figure):
    deploy()
    black_holes.fill_the_queue()
    began, starts = time.time(), count_starts("worker2")
    with black_holes.without_the_service("worker2"):
        wait_for("a job to fail", starts)
        seconds = seconds_until("it to be named", lambda: black_holes_since(began))
        time.sleep(max(0, began + 65 - time.time()))
        failed = starts()
        run, report = health.fleet()
    figure(f"{failed} jobs failed in 65 s; named {seconds:.0f} s after the first")
    assert seconds < 60
    assert (run.status, list(health.faults(report["hosts"]["worker2"]))) == (2, ["black_hole"])
    [incident] = [each for each in report["incidents"] if each["id"] == "black_hole"]
    assert incident["hosts"] == ["worker2"]
    assert "exit code 1" in str(incident["lines"])
    eaten = {each["job"] for each in incident["job_costs"] if each["effect"] == "failed"}
    assert len(eaten) > failed / 2
    assert eaten <= set(
        jobs.as_user("condor_history -constraint 'ExitCode == 1' -af:j Owner").split()
    )
    assert (
        "The cause: black_hole on worker2"
        in watchers.asked("submit1", f"job {min(eaten)}")["answer"]
    )
    assert report["costs"]["by_cause"]["black_hole"]["jobs"] == len(eaten)


@pytest.mark.parametrize("fault", [black_holes.without_the_submit_node, black_holes.starters_dying])
def test_a_worker_on_which_jobs_cannot_start_is_named(deploy, figure, fault):
    deploy()
    black_holes.fill_the_queue(200)
    began, starts = time.time(), count_starts("worker1")
    with fault("worker1"):
        time.sleep(65)
        figure(f"{starts()} starts failed in 65 s")
        report = health.fleet(pool_health_since=f"{time.time() - began:.0f}s")[1]
    new = [e for e in report["incidents"] if watchers.moment(e["start"]) > began - 5]
    assert [each["hosts"] for each in new if each["severity"] != "info"] == [["worker1"]]


def test_one_users_broken_jobs_blame_no_worker_though_they_all_land_on_one(deploy):
    deploy()
    began, starts = time.time(), count_starts("worker4")
    # One cluster, of which the jobs from the 60th on are broken. HTCondor 25 takes only one queue.
    broken = "broken = int($(ProcId) >= 60)\n"
    needy = black_holes.NEEDY.replace("nc -z", "test $INT(broken) = 0 && nc -z")
    where = 'requirements = int(Machine == "worker4.pool.test") == $INT(broken)\n'
    jobs.submit(broken + needy + where, 160)
    wait_for("the broken jobs to run", lambda: starts() >= 100, 300)
    time.sleep(20)
    assert [e for e in black_holes_since(began) if watchers.moment(e["start"]) > began] == []


def test_a_worker_that_the_site_has_closed_is_shown(deploy):
    deploy()
    with configured("worker1", "START = False"):
        told = watchers.command
        wait_for("the report", lambda: "closed_by_policy" in told("cm", "pool")[1], 60)
        hosts = health.fleet()[1]["hosts"]
    assert [h for h in hosts if "closed_by_policy" in str(hosts[h]["findings"])] == ["worker1"]
