import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.processes import Process
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.sockets import LISTENING
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import Owner
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host import census
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.tcp import (
    Connection,
)

FIRST = 2**22 + 1  # above any real pid
MASTER = Process(FIRST, 1, "condor_master")


def take_census(monkeypatch, processes):
    monkeypatch.setattr(census, "all_processes", lambda: processes)
    return census.Census(MASTER)


def test_a_job_may_fork_to_any_depth_and_take_any_name(monkeypatch):
    names = ["condor_startd", "condor_starter", *["condor_schedd"] * 20_000]
    chain = [Process(FIRST + n + 1, FIRST + n, name) for n, name in enumerate(names)]
    found = take_census(monkeypatch, [*reversed(chain), MASTER])
    assert found.running == {"master": 1, "startd": 1, "starter": 1}


def test_pids_that_were_reused_while_they_were_listed(monkeypatch):
    ring = [Process(FIRST + 1, FIRST + 2, "condor_schedd"), Process(FIRST + 2, FIRST + 1, "sh")]
    assert take_census(monkeypatch, [MASTER, *ring]).running == {"master": 1}


@pytest.mark.parametrize(("host", "expected"), [("0.0.0.0", {"had": [51450]}), ("127.0.1.1", {})])
def test_only_a_public_listener_bypasses_the_shared_port(monkeypatch, host, expected):
    found = take_census(monkeypatch, [MASTER])
    found.owners[7] = Owner(FIRST + 1, "had", is_daemon=True)
    listener = Connection(Address(host, 51450), Address("0.0.0.0", 0), LISTENING, inode=7)
    assert found.bypassing([listener], []) == expected
