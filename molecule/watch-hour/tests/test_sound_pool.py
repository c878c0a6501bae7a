"""An hour of a sound pool gives no incident. With -s it also prints what watching costs."""

import time

import pytest
from lab import pool, short_jobs, watchers
from lab.health import fleet
from lab.playbooks import play
from lab.podman import shell

HOUR = 3600


def keep_busy(until):
    while time.time() < until:
        short_jobs.start()
        time.sleep(min(60, max(0, until - time.time())))


def usages():
    return time.time(), {node.name: watchers.usage(node.name) for node in pool.POOL}


@pytest.mark.timeout(HOUR + 900)
def test_short_jobs_a_takeover_and_a_restart_of_a_worker_are_no_incident():
    play("site.yml", "--tags=watch")
    began = time.time()
    keep_busy(began + 120)
    play("site.yml")
    first, before = usages()
    keep_busy(began + 600)
    short_jobs.stop(["worker1"])
    shell("worker1", "systemctl restart condor")
    keep_busy(began + 900)
    play("playbooks/restart.yml", "--limit=worker2")
    keep_busy(began + HOUR)
    last, after = usages()
    for name, (seconds, megabytes) in after.items():
        share = (seconds - before[name][0]) / (last - first)
        print(f"{name}: {share:.2%} of a core, from {before[name][1]:.1f} MB to {megabytes:.1f}")
    report = fleet(pool_health_since=f"{time.time() - began - 30:.0f}s")[1]
    assert (report["incidents"], report["unwatched"], report["without_record"]) == ([], {}, [])
