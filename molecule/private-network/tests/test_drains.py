"""retire.yml spares the jobs that the first schedd's RemoteHost does not show."""

from lab import schedds
from lab.faults import dropping, turned_off
from lab.jobs import as_user
from lab.playbooks import attempt
from lab.podman import shell
from lab.pool import NODES


def retire(worker, **variables):
    return attempt(
        "playbooks/retire.yml", poolnet_retire_hosts=worker, poolnet_drain_timeout=0, **variables
    )


def retire_as_dead(worker):
    """It takes no new connection, the collector hears nothing of it, and its jobs run on."""
    with (
        dropping(worker, 'iif != "lo" tcp dport 9618 tcp flags == syn'),
        dropping("cm", f"ip saddr {NODES[worker].ipv4} tcp dport 9618"),
    ):
        return retire(
            worker, ansible_port=f"{{{{ 2222 if inventory_hostname == '{worker}' else 22 }}}}"
        )


def test_a_parallel_jobs_second_node_is_waited_for():
    with schedds.long_job(schedds.TWO_NODES):
        first = as_user("condor_q -af RemoteHost")
        [second] = [each for each in ("worker1", "worker2") if each not in first]
        run = retire_as_dead(second)
        assert run.failed == {"submit1"}, run.output
        assert f"{second}: jobs from here count as running there" in run.output
        run = retire(second, poolnet_log_in=f"{{{{ inventory_hostname != '{second}' }}}}")
        assert run.status == 2, run.output
        assert f"{second}: HTCondor stops there when its jobs have ended" in run.output
        assert shell(second, "pgrep -cx sleep") == "1"
        assert schedds.events() <= schedds.STILL_RUNNING


def test_a_second_schedds_job_is_waited_for_and_so_is_a_schedd_that_does_not_say():
    with schedds.long_job(schedds.ONE_NODE, schedds.SECOND):
        run = retire_as_dead("worker2")
        assert run.failed == {"submit1"}, run.output
        assert "worker2: jobs from here count as running there" in run.output
        run = retire("worker2")
        assert "worker2: It still has 1 job" in run.output
        assert shell("worker2", "pgrep -cx sleep") == "1"
        assert schedds.events() <= schedds.STILL_RUNNING
    with turned_off("submit1", "SCHEDD2"):
        run = retire_as_dead("worker1")
        assert run.failed == {"submit1"}, run.output
        assert "SCHEDD2 did not say where its jobs run" in run.output
    assert retire_as_dead("worker1").status == 0
