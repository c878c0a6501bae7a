"""With the gate. Real jobs are the judge."""

import contextlib
import datetime
import functools
import time

import pytest
from lab import black_holes, health, jobs, watchers
from lab.black_holes import NEEDS, SERVICE, SLOTS, WORKERS, closed_to, count_starts, seconds_until
from lab.faults import configured, meanwhile
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for

GATED = {"pool_watch_gate": True, "pool_watch_needs": NEEDS}
NEEDY_JOBS = f"jobs that need http://{SERVICE}/"
FAULTS = {
    "a need": ("worker2", black_holes.without_the_service, NEEDY_JOBS),
    "the submit node": (
        "worker3",
        black_holes.without_the_submit_node,
        "the jobs of submit1.pool.test",
    ),
    "its starter": ("worker4", black_holes.starters_dying, "all jobs"),
}


@contextlib.contextmanager
def a_long_job_on(worker):
    """It needs the service, so the gate would refuse it if it were new."""
    folder = jobs.submit(
        f'{jobs.SLEEPER}My.WantsService = True\nrequirements = Machine == "{worker}.pool.test"\n', 1
    )

    def events():
        return jobs.as_user(f"grep -oE '^0[0-9]+ ' {folder}/job.log").split()

    wait_for("the long job", lambda: "001" in events(), 200)
    yield
    assert set(events()) <= {"000", "001", "006", "040"}


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_worker_fails_one_more_job_a_slot_at_most_and_soon_works_again(deploy, figure, name):
    worker, fault, refused = FAULTS[name]
    deploy(**GATED)
    with a_long_job_on(worker):
        black_holes.fill_the_queue(300)
        with fault(worker):
            starts = count_starts(worker)
            time.sleep(75)
            failed, closed = starts(), {each: closed_to(each) for each in WORKERS}
            matched_by = jobs.as_user("condor_q -af AutoClusterAttrs | sort -u")
        starts = count_starts(worker)
        opened = seconds_until("it to open", lambda: not closed_to(worker))
        seconds = opened + seconds_until("it to take jobs again", starts)
    figure(f"{failed} starts in 75 s; open {opened:.0f} s and a job {seconds:.0f} s after the mend")
    assert closed == dict.fromkeys(WORKERS, "") | {worker: refused}
    assert failed <= SLOTS - 1
    # Without that, the negotiator would match 10,000 jobs one by one.
    assert ("WantsService" in matched_by, "GlobalJobId" in matched_by) == (True, False)
    assert opened < 60
    assert seconds - opened < 75  # The negotiator may have just ended its cycle of a minute.


def test_an_idle_worker_closes_to_a_submit_node_before_any_job_has_failed(deploy):
    deploy(**GATED)
    wait_for("the last starter", lambda: not shell("worker2", "pgrep -x condor_starter || true"))
    with black_holes.without_the_submit_node("worker2"):
        wait_for("it to close", lambda: closed_to("worker2") == "the jobs of submit1.pool.test", 45)
    wait_for("it to open", lambda: not closed_to("worker2"))


def test_each_tool_shows_a_closed_worker_which_takes_other_jobs_and_opens_by_hand(deploy):
    deploy(**GATED)
    here = 'requirements = Machine == "worker1.pool.test"\n'
    with black_holes.without_the_service("worker1"):
        wait_for("it to close", lambda: closed_to("worker1") == NEEDY_JOBS, 30)
        starts = count_starts("worker1")
        jobs.submit(f"{black_holes.NEEDY}{here}", 1)
        job = jobs.as_user("condor_q -af:j Owner").split()[0]
        jobs.submit(f"{jobs.SLEEPER}{here}My.Banned = True\n", 1)
        assert jobs.runs_on("worker1.pool.test", 120)
        assert starts() == 1
        run, report = health.fleet()
        found = {each["id"]: each for each in report["hosts"]["worker1"]["findings"]}
        assert found["need_unmet"]["cure"] == {"pool_watch_gate": True}
        assert NEEDY_JOBS in found["worker_closed"]["summary"]
        assert run.status == 2
        assert f"closed to {NEEDY_JOBS}" in watchers.asked("submit1", f"job {job}")["answer"]
        assert "worker_closed" in watchers.command("cm", "pool")[1]
        assert NEEDY_JOBS in shell("worker1", "grep closed_since /var/tmp/poolnet.prom")
        assert watchers.command("worker1", "gate")[0] == 1
        assert "kept open" in watchers.command("worker1", "gate open")[1]
        wait_for("the job to be tried", lambda: starts() == 2, 120)
        assert watchers.command("worker1", "gate auto")[0] == 1
    wait_for("it to open", lambda: not closed_to("worker1"))


def test_when_the_service_fails_jobs_wait_and_one_incident_says_why(deploy, figure):
    deploy(**GATED)
    black_holes.fill_the_queue(200)
    watchers.command("submit1", "pool --news")
    with black_holes.service_down():
        began, counts = time.time(), list(map(count_starts, WORKERS))
        time.sleep(60)
        failed = sum(each() for each in counts)
        news = [watchers.command("submit1", "pool --news")[1] for _ in range(2)]
    figure(f"{failed} jobs failed on {len(WORKERS) * SLOTS} slots")
    assert failed <= len(WORKERS) * SLOTS
    assert (news[0].count("Began: "), news[1]) == (1, "")
    assert f"need_unmet on {SERVICE}" in news[0]
    wait_for("the end", lambda: "Ended: " in watchers.command("submit1", "pool --news")[1])
    told = watchers.asked("submit1", "pool")["incidents"]
    assert [e["hosts"] for e in told if watchers.moment(e["start"]) > began - 5] == [[SERVICE]]


@pytest.mark.parametrize("signal", ["STOP", "TERM"])
def test_it_opens_when_the_watcher_hangs_or_ends(deploy, figure, signal):
    deploy(**GATED)
    stop = "stop" if signal == "TERM" else "kill --signal=STOP"
    mend = "systemctl kill --signal=CONT poolnet-watch || true; systemctl restart poolnet-watch"
    with black_holes.without_the_service("worker2"):
        wait_for("it to close", lambda: closed_to("worker2"), 30)
        with meanwhile("worker2", f"systemctl {stop} poolnet-watch", mend):
            starts = count_starts("worker2")
            jobs.submit(f'{black_holes.NEEDY}requirements = Machine == "worker2.pool.test"\n', 1)
            if signal == "STOP":  # This stands for the startd's next update, within five minutes.
                time.sleep(62)
                shell("worker2", "echo A = 1 | condor_update_machine_ad /dev/stdin")
            figure(f"a job started after {seconds_until('a job to start', starts, 90):.0f} s")


def test_starters_that_die_only_under_one_users_jobs_close_it_to_that_user(deploy):
    deploy(**GATED)
    with black_holes.starters_dying("worker1", '[ "$1" = -version ] || exit 4'):
        jobs.submit(f'{black_holes.NEEDY}requirements = Machine == "worker1.pool.test"\n', 8)
        wait_for("it to close", lambda: closed_to("worker1") == "the jobs of submitter", 150)
    wait_for("it to open", lambda: not closed_to("worker1"))


def test_a_later_start_of_the_sites_wins_and_health_says_so(deploy):
    deploy(**GATED)
    with configured("worker1", "START = TARGET.Banned =!= True"):
        wait_for(
            "the warning", lambda: "gate_bypassed" in watchers.command("worker1", "now")[1], 60
        )
        assert "95-fault.config" in watchers.command("worker1", "gate")[1]
    wait_for("its end", lambda: watchers.command("worker1", "history")[0] == 0, 60)


def test_a_maintenance_window_keeps_all_quiet_and_an_old_entry_is_mentioned(deploy):
    today = datetime.date.today()
    accept = [
        {
            "hosts": "worker3",
            "start": f"{today}",
            "end": f"{today + datetime.timedelta(1)}",
            "reason": "new switch",
        },
        {"id": "dns_slow", "reason": "old resolver", "end": "2020-01-01"},
    ]
    deploy(**GATED, pool_health_accept=accept)
    with black_holes.without_the_service("worker3"):
        wait_for("it to close", lambda: closed_to("worker3"), 30)
        wait_for("the summary", lambda: "(new switch)" in watchers.command("cm", "pool")[1], 60)
        run, report = health.fleet(pool_health_accept=accept, pool_health_since="20s")
        assert (run.status, report["status"]) == (0, "healthy"), run.output
        assert "new switch" in [each["accepted"] for each in report["hosts"]["worker3"]["findings"]]
        assert "expired at 2020" in report["remarks"][0]
        assert [
            watchers.command(n, c)[0] for n, c in (("cm", "pool"), ("worker3", "now --since 20s"))
        ] == [0, 0]
        assert "poolnet_watch_finding{" not in shell("worker3", "cat /var/tmp/poolnet.prom")
        assert health.fleet(pool_health_since="20s")[0].status == 0  # The record has the reason.


def test_bad_input_changes_nothing_and_removal_gives_each_start_back(deploy, tmp_path):
    deploy(**GATED)
    needs = [{"service": SERVICE, "jobs": "TARGET.A == (1"}]
    run = attempt("site.yml", "--tags=watch", pool_watch_gate=True, pool_watch_needs=needs)
    assert (run.changed & {*WORKERS}, "cannot parse" in run.output) == (set(), True)
    with a_long_job_on("worker3"), black_holes.without_the_service("worker3"):
        wait_for("it to close", lambda: closed_to("worker3"), 30)
        time.sleep(12)
        play("playbooks/remove.yml", "--tags=watch", pool_health_report_folder=str(tmp_path))
        shell("cm", "rm /root/deployed")
        starts = functools.partial(shell, "cm", "condor_status -af:r Start | sort -u")
        wait_for("the slots' ads", lambda: "Poolnet" not in starts(), 60)
        assert closed_to("worker3") == ""
    assert '"need_unmet"' in (tmp_path / "pool-incidents/incidents.json").read_text()
