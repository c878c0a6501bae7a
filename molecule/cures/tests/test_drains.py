"""restart.yml and retire.yml."""

import threading

import pytest
from lab import jobs
from lab.faults import dropping
from lab.nodes import restart_condor, serving
from lab.playbooks import attempt, play
from lab.podman import shell, wait_for
from lab.pool import INVENTORY, can_connect

RETIRE = "playbooks/retire.yml"
DRAIN = "/etc/condor/config.d/90-poolnet-drain.config"
WORKER2 = "worker2.pool.test"
NO_SSH = "{{ 2222 if inventory_hostname == 'worker2' else 22 }}"


def is_listed(machine):
    return machine in shell("cm", "condor_status -any -af Machine")


def is_admitted():
    return {can_connect("worker2", each) for each in ("10.77.0.10", "10.77.0.11", "fd77::11")}


def seconds_to_end_an_idle_claim():
    """From when worker2 began to drain."""
    began = int(shell("worker2", f"stat -c %Y {DRAIN}"))
    ends = "grep -h 'idle claim shutting down' /var/log/condor/StartLog* | cut -c-17"

    def since_then():
        times = map(int, shell("worker2", f"{ends} | date -f - +%s").split())
        return [each - began for each in times if each >= began]

    wait_for("an idle claim to end", since_then)
    return min(since_then())


def bring_back():
    play("site.yml", "--limit=cm,submit1", "--tags=firewall,shared_port")
    play("site.yml", "--limit=worker2", "--tags=shared_port")
    restart_condor("worker2")
    assert jobs.runs_on(WORKER2, 60)


def test_workers_restart_in_turn_once_their_jobs_end_and_a_long_job_is_left_alone():
    def draining():
        look = f"ls {DRAIN}"
        return [each for each in ("worker1", "worker2") if shell(each, look, check=False)]

    def watch():
        while not done.wait(0.5):
            seen.add(tuple(draining()))

    play("site.yml", "--limit=worker", "--tags=shared_port,firewall", poolnet_port=9700)
    seen, done = set(), threading.Event()
    threading.Thread(target=watch, daemon=True).start()
    with jobs.sleeping(1, WORKER2):
        before = serving("worker2")
        run = play("playbooks/restart.yml", poolnet_drain_timeout=20)
        done.set()
        assert "worker1: restarted HTCondor" in run.output
        assert "worker2: Not restarted, and taking jobs again: 1 job outlasted" in run.output
        assert seen == {(), ("worker1",), ("worker2",)}
        assert serving("worker2") == before
    assert can_connect("cm", "10.77.0.21", 9700)
    play("site.yml", "--limit=worker", "--tags=shared_port,firewall")
    play("playbooks/restart.yml")
    assert can_connect("cm", "10.77.0.21", 9618)
    play("site.yml", "--limit=worker", "--tags=firewall")


def test_a_busy_worker_is_retired_only_once_its_jobs_have_ended(tmp_path):
    with jobs.sleeping(1, WORKER2):
        assert play(RETIRE, "--check", poolnet_retire_hosts="worker2").changed == {
            *("worker2", "cm", "submit1")
        }
        jobs.leave_an_idle_claim(WORKER2)
        run = attempt(RETIRE, poolnet_retire_hosts="worker2", poolnet_drain_timeout=20)
        # Ending it at once would fail the start of a job that was on its way.
        assert seconds_to_end_an_idle_claim() >= 58
        assert "worker2: It still has 1 job" in run.output
        assert run.status == 2
        assert is_admitted() == {True}
    play(RETIRE, poolnet_retire_hosts=" Worker2 ")
    assert not is_listed(WORKER2)
    assert is_admitted() == {False}
    assert shell("worker2", "systemctl is-active condor", check=False) == "inactive"
    without = tmp_path / "hosts.ini"
    lines = INVENTORY.read_text().splitlines(keepends=True)
    without.write_text("".join(each for each in lines if not each.startswith("worker2")))
    assert play("site.yml", "--tags=firewall", inventory=without).changed == set()
    bring_back()


@pytest.mark.idle("worker2")
def test_a_dead_worker_is_retired_and_one_that_only_lacks_ssh_is_not():
    dead = {"poolnet_retire_hosts": ["worker2"], "ansible_port": NO_SSH, "poolnet_drain_timeout": 0}
    run = attempt(RETIRE, **dead)
    assert "worker2: HTCondor still answers there" in run.output
    assert is_listed(WORKER2)
    jobs.start_sleepers(1, WORKER2)
    with dropping("worker2", 'iif != "lo" tcp dport != 2222'):
        shell("worker2", "pkill -STOP 'condor_|poolnet-'")
        run = attempt(RETIRE, **dead)
        assert run.failed == {"submit1"}, run.output
        assert jobs.running() == 1
        run = play(RETIRE, poolnet_retire_evict=True, **dead)
        assert "submit1: Jobs count as running on worker2 until their lease ends" in run.output
        assert not is_listed(WORKER2)
    assert is_admitted() == {False}
    shell("worker2", "pkill -CONT 'condor_|poolnet-'")
    assert jobs.disturbances() == []
    jobs.remove_all()
    bring_back()
