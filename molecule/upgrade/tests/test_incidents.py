"""What the watchers of 0.3.0 recorded outlasts an upgrade, a half-done one, and a removal."""

import json
import subprocess
import time

from daemon.rig.builds import RELEASES
from lab import health, jobs, watchers
from lab.faults import meanwhile
from lab.playbooks import PROJECT, play
from lab.podman import shell, wait_for
from lab.pool import STATE


def on_record(incidents):
    return {(each["id"], *each["hosts"], each["start"], each["end"]) for each in incidents}


def test_a_pool_of_0_3_0_is_upgraded_under_jobs_with_its_incidents_whole(tmp_path):
    tree = subprocess.check_output(["git", "archive", RELEASES["0.3.0"]], cwd=PROJECT)
    subprocess.run(["tar", "-x"], input=tree, cwd=tmp_path, check=True)
    play("site.yml", folder=tmp_path)
    backlog = shell("worker1", "sysctl -n net.core.somaxconn")
    setting = "sysctl -w net.core.somaxconn={}"
    with meanwhile("worker1", setting.format(128), setting.format(backlog)):
        wait_for("the fault", lambda: "backlog_capped" in watchers.command("worker1", "history")[1])
    watchers.wait_until_over(time.time() - 300, 120)
    before = watchers.asked("worker1", "history")["incidents"]
    [(kind, _machine, *times)] = on_record(
        each for each in before if each["id"] == "backlog_capped"
    )
    with jobs.sleeping(4):
        for hosts in ("cm,submit1", "worker1,worker2"):
            play("site.yml", f"--limit={hosts}")
            assert (kind, "worker1", *times) in on_record(health.fleet()[1]["incidents"])
            from_summaries = watchers.asked("submit1", "pool")["incidents"]
            assert (kind, "worker1.pool.test", *times) in on_record(from_summaries)
        assert "0.4.0" in shell("worker1", "poolnet-health --version")
        play("playbooks/remove.yml", pool_health_report_folder=str(STATE))
    saved = json.loads((STATE / "pool-incidents/incidents.json").read_text())
    assert (kind, "worker1", *times) in on_record(saved["incidents"])
