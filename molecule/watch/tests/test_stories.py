"""What the pool's report, the command and Prometheus tell of faults that are over."""

import json
import re
import time

import pytest
from lab import black_holes, jobs, monitoring, pool, watchers
from lab.faults import dropping, meanwhile
from lab.health import PAGE, fleet, health
from lab.measure import ssh_commands
from lab.playbooks import play
from lab.podman import shell, wait_for, write
from lab.watchers import UNIT, WITHIN, asked, command, moment

pytestmark = pytest.mark.idle
TOKEN = "/etc/condor/tokens.d/pool"
SHORT_TOKEN = (
    f"cp -p {TOKEN} /root; condor_token_create -identity condor@cm.pool.test -lifetime 86400"
    f" > {TOKEN}; systemctl restart {UNIT}"
)
METRICS = {"pool_watch_metrics_file": f"{monitoring.TEXTFILES}/poolnet-watch.prom"}


@pytest.fixture(autouse=True)
def _no_job_is_left():
    yield
    watchers.remove_jobs()


def effects(incident):
    return {each["job"]: each["effect"] for each in incident["job_costs"]}


def test_a_worker_that_was_cut_off_is_one_incident_with_the_jobs_that_it_cost():
    began = time.time()
    ids = watchers.cut_off_under_jobs()
    unharmed = ids.pop("unharmed")
    watchers.wait_until_over(began)
    time.sleep(15)  # The worker gives the lost job up last.
    wanted = {job: effect for effect, job in ids.items()}
    for source in ("ssh", "collector"):
        time.sleep(20 * (source == "collector"))  # for the next ad
        run, report = fleet("-vvv", pool_health_source=source)
        [incident] = report["incidents"]
        assert (incident["id"], incident["hosts"]) == ("host_unreachable", ["worker2"])
        assert effects(incident) == wanted, incident
        assert set(incident["jobs"]) == set(wanted)
        assert incident["end"] and incident["lost_seconds"] >= 20  # noqa: PT018
        assert run.status == 0, run.output
        assert report["status"] == "warning"  # A job was lost in the last ten minutes.
        assert ("10.77.0.22" in ssh_commands(run)) == (source == "ssh")
    assert ids["reran"] in PAGE.read_text()

    story = asked("submit1", f"job {ids['reran']}")
    assert [each["outcome"] for each in story["attempts"]] == ["lost", "running"]
    assert story["is_network"] is True
    assert "host_unreachable on worker2.pool.test" in story["answer"]
    assert fleet(pool_health_job=ids["reran"])[1]["job_stories"][0]["is_network"] is True
    assert "No run of it ended early" in asked("submit1", f"job {unharmed}")["answer"]
    assert ids["reran"] in command("submit1", "pool")[1]
    assert (
        fleet(pool_health_until=time.strftime("%FT%T", time.localtime(began)))[1]["incidents"] == []
    )

    starts = watchers.starts()
    jobs.as_user(f"condor_vacate_job -fast {unharmed}")
    wait_for("a second run", lambda: watchers.starts() > starts)
    told = health("submit1", job=unharmed)["job"]
    assert (told["is_network"], len(told["attempts"])) == (False, 2), told
    assert "The network was not the cause." in told["answer"]


def test_a_limit_on_size_is_found_on_an_idle_worker_with_its_start():
    time.sleep(15)
    with dropping("submit1", "ip saddr 10.77.0.21 meta length > 1400"):
        began = time.time()
        time.sleep(35)
    watchers.wait_until_over(began)
    [incident] = fleet(pool_health_since=f"{time.time() - began + 5:.0f}s")[1]["incidents"]
    assert (incident["id"], incident["hosts"]) == ("path_mtu", ["worker1"])
    assert abs(moment(incident["start"]) - began) <= WITHIN


def test_a_line_that_a_job_forges_raises_nothing_and_stays_in_its_own_story():
    stamp = time.strftime("%D %T")
    forged = (
        "attempt to connect to <10.77.0.10:9618> failed: timed out after 45 seconds.",
        "(1.0) (7): Reconnect FAILED: Job disconnected too long",
        "ERROR: Child pid 7 appears hung! Killing it hard.",
        "WARNING: Saw slow DNS query, which may impact entire system: getaddrinfo(x) took 90 s",
    )
    reason = "".join(f"\\n{stamp} {each}" for each in forged)
    for when in ("JobStatus == 2", "JobStatus == 1"):  # The shadow holds one, and the schedd one.
        policy = f'periodic_hold = {when}\nperiodic_hold_reason = "mine{reason}"\n'
        jobs.submit(jobs.SLEEPER + policy + f"requirements = {when[-1]} == 2\n", 1)
    held = "condor_q -constraint 'JobStatus == 5' -af:j ProcId"
    wait_for("both holds", lambda: len(jobs.as_user(held).splitlines()) == 2, 200)
    print(shell("submit1", "grep -A2 -r mine /var/log/condor"))
    time.sleep(30)
    run, report = fleet()
    assert (run.status, report["status"], report["incidents"]) == (0, "healthy", []), run.output
    story = asked("submit1", f"job {jobs.as_user(held).split()[0]}")
    assert [each["outcome"] for each in story["attempts"]] == ["held"]
    assert story["is_network"] is False


def test_a_job_whose_only_worker_is_cut_off_is_told_why_it_waits():
    on_worker = 'requirements = Machine == "worker2.pool.test"\n'
    jobs.start_sleepers(1, "worker2.pool.test")
    with dropping("worker2", 'iif != "lo" tcp dport 9618'):
        folder = jobs.submit(jobs.SLEEPER + on_worker, 1)
        job = jobs.as_user(f"condor_q -af:j Iwd | grep {folder}").split()[0]
        wanted = "It waits for path_broken on worker2.pool.test, and no other worker fits it."
        wait_for("its story", lambda: wanted in asked("submit1", f"job {job}")["answer"])


def test_an_orderly_stop_of_the_manager_is_planned():
    with meanwhile("cm", "systemctl stop condor", "systemctl start condor"):
        time.sleep(45)
    pool.wait_until_formed()
    time.sleep(30)
    told = [(each["id"], each["severity"], each["hosts"]) for each in fleet()[1]["incidents"]]
    assert told == [("planned_stop", "info", ["cm"])]


def test_a_fault_that_a_timer_brings_is_told_once_with_that_timer():
    units = "/run/systemd/system/backup"
    pause = "pkill -STOP -x condor_startd; sleep 25; pkill -CONT -x condor_startd"
    write("worker1", f"{units}.service", f"[Service]\nExecStart=/bin/sh -c '{pause}'\n")
    write("worker1", f"{units}.timer", "[Timer]\nOnCalendar=*:*:00\nAccuracySec=1s\n")
    with meanwhile("worker1", "systemctl start backup.timer", "systemctl stop backup.timer"):
        wait_for(
            "three pauses",
            lambda: any(
                i["period_seconds"] and i["end"] for i in asked("worker1", "history")["incidents"]
            ),
            300,
        )
    [incident] = fleet()[1]["incidents"]
    assert (incident["id"], len(incident["times"])) == ("daemon_stopped", 3)
    assert incident["period_seconds"] == pytest.approx(60, abs=3)
    assert incident["same_period"][0] == "backup.timer on worker1"


def test_the_collector_tells_a_fault_that_lasts_and_a_node_that_nobody_watches():
    low = "sysctl -qw net.core.somaxconn={}"
    constraint = (
        """condor_status -constraint 'stringListMember("backlog_capped", PoolnetFindings)'"""
    )
    play("playbooks/remove.yml", "--tags=watch", "--limit=worker2")
    with meanwhile("worker1", low.format(128), low.format(4096)):
        began = time.time()
        wait_for("its ad", lambda: "worker1" in shell("cm", constraint))
        status, text = command("cm", "pool")
        run, report = fleet(pool_health_source="collector")
    assert (status, text.split()[0]) == (1, "WARNING:")
    assert (run.status, report["causes"][0]["hosts"]) == (2, ["worker1"])
    [incident] = report["incidents"]
    assert incident["end"] is None
    assert abs(moment(incident["start"]) - began) < WITHIN
    assert report["hosts"]["worker2"]["status"] == "unknown"
    assert "no watcher" in report["hosts"]["worker2"]["unchecked"][0]
    assert report["without_record"] == ["worker2"]
    play("site.yml", "--tags=watch", "--limit=worker2")


def test_every_alert_and_every_panel_sees_a_fault_in_a_real_prometheus():
    began = time.time()
    black_holes.serve()
    with monitoring.monitored():
        gated = {"pool_watch_gate": True, "pool_watch_needs": black_holes.NEEDS}
        play("site.yml", "--tags=watch", **METRICS, **gated)
        wait_for(
            "metrics",
            lambda: len(monitoring.ask("query", query="poolnet_watch_able")["result"]) == 8,
        )
        assert monitoring.ask("query", query="ALERTS")["result"] == []
        with meanwhile("cm", SHORT_TOKEN, f"systemctl stop {UNIT}; mv /root/pool {TOKEN}"):
            wait_for("its alert", lambda: "CredentialExpiring" in str(monitoring.ask("alerts")))
        loss = "ip daddr 10.77.0.10 numgen random mod 5 == 0 drop"
        lossy = f"table ip loss {{ chain out {{ type filter hook output priority 0; {loss}; }}; }}"
        with meanwhile("submit1", f"nft '{lossy}'", "nft delete table ip loss"):
            wait_for(
                "its figure", lambda: monitoring.ask("query", query="poolnet_watch_path")["result"]
            )
            time.sleep(7)
        restart = f"/var/lib/{UNIT}; systemctl restart {UNIT}"
        no_room = f"mount -t tmpfs -o size=4k full {restart}", f"umount -l {restart}"
        with meanwhile("worker1", *no_room), black_holes.service_down():
            watchers.cut_off_under_jobs()
            wait_for(
                "the last alert",
                lambda: "PoolnetWatcherQuiet" in str(monitoring.ask("alerts")),
                200,
            )
            wait_for("the gate's", lambda: "WorkersClosed" in str(monitoring.ask("alerts")), 150)
        time.sleep(7)  # for the last alert to be stored
        span = {"start": began, "end": time.time(), "step": 3}
        fired = monitoring.ask("query_range", query="group by (alertname, host) (ALERTS)", **span)
        board = json.loads((monitoring.FILES / "dashboard.json").read_text())
        peaks = {}
        for panel in board["panels"]:
            query = panel["targets"][0]["expr"].replace("$host", ".*").replace("$__range", "1h")
            series = monitoring.ask("query_range", query=query, **span)["result"]
            peaks[panel["title"]] = max(
                (float(v) for s in series for _, v in s["values"]), default=0
            )
        assert len(monitoring.ask("label/host/values")) == 4
    play("site.yml", "--tags=watch")
    assert shell("worker1", f"ls -A {monitoring.TEXTFILES}") == ""
    alerts = {(each["metric"]["alertname"], each["metric"].get("host")) for each in fired["result"]}
    written = re.findall(r"alert: (\w+)", (monitoring.FILES / "alerts.yml").read_text())
    assert {name for name, _host in alerts} == set(written)
    assert {
        ("PoolnetFault", "worker2.pool.test"),
        ("PoolnetJobsLost", "submit1.pool.test"),
    } <= alerts
    assert all(peaks.values()), peaks
