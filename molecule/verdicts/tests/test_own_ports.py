"""Sites that keep daemons outside the shared port."""

import contextlib

import pytest
from lab import jobs
from lab.faults import dropping, hung, meanwhile, restarted, turned_off
from lab.health import faults, fleet, health, wait_until_healthy
from lab.nodes import wait_until_ready
from lab.pool import POOL, wait_until_formed

pytestmark = pytest.mark.idle  # HTCondor is restarted. Each test then starts jobs of its own.
OFF = "USE_SHARED_PORT = False"
SITES = {
    "submit_node": {"submit1": OFF},
    "worker": {"worker1": OFF},
    "two_daemons": {"submit1": f"SCHEDD.{OFF}", "worker1": f"STARTD.{OFF}"},
    "all": dict.fromkeys((node.name for node in POOL), OFF),
}


@contextlib.contextmanager
def site(settings):
    with contextlib.ExitStack() as stack:
        for node, its in settings.items():
            stack.enter_context(restarted(node, its))
            wait_until_ready(node)
        wait_until_formed()
        yield
    wait_until_formed()


@pytest.mark.parametrize("name", SITES)
def test_it_is_healthy_and_says_what_is_left_alone(name):
    with site(SITES[name]), jobs.sleeping(2, "worker1.pool.test"):
        run, report = fleet()
    assert (report["status"], run.status) == ("healthy", 0), run.output
    assert "10 of 10 paths answered" in run.output
    [told] = report["causes"]
    assert (told["id"], set(told["hosts"])) == ("shared_port_bypassed", set(SITES[name]))
    assert "leaves it alone" in told["summary"]


def test_each_daemon_is_really_asked_at_its_own_port():
    with site(SITES["worker"]):
        with hung("worker1", "condor_startd"):
            assert "startd" in faults(health("worker1"))["daemon_silent"]["summary"]
        with dropping("worker1", 'iif != "lo" tcp dport != 22 tcp flags == syn'):
            run, report = fleet(pool_smoke_timeout=3)
        assert report["causes"][0]["id"] == "path_broken", run.output
        with turned_off("worker1", "STARTD"):
            found = faults(health("worker1"))
        assert "startd is in DAEMON_LIST" in found["daemon_down"]["summary"]


def test_an_edit_that_turns_it_on_is_not_to_be_applied_by_a_reconfig():
    file = "/etc/condor/config.d/97-on.config"
    with site(SITES["submit_node"]):
        wait_until_healthy("submit1")
        with meanwhile("submit1", f"echo USE_SHARED_PORT = True > {file}", f"rm {file}"):
            result = health("submit1")
    assert (result["unchecked"], set(result["daemons"])) == ([], {"master", "schedd"})
    assert "edits_waiting" in faults(result)
    assert not [each for each in result["findings"] if "condor_reconfig" in each["fix"]]
