import os
import socket

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.processes import Process
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.sockets import (
    LISTENING,
    UnixListener,
    unix_listeners,
)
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


def family(first, parent, *names):
    """Each is the child of the one before."""
    return [
        Process(first + n, first + n - 1 if n else parent, name) for n, name in enumerate(names)
    ]


def test_another_htcondor_on_the_host_is_neither_daemons_nor_jobs(monkeypatch):
    other = family(FIRST - 90, 1, "condor_master", "condor_schedd", "condor_shadow")
    pilot = family(FIRST + 90, 1, "condor_master", "condor_startd", "condor_starter", "payload")
    found = take_census(
        monkeypatch, [*other, *pilot, MASTER, *family(FIRST + 1, FIRST, "condor_had")]
    )
    assert found.running == {"master": 1, "had": 1}
    assert [each.name for each in found.daemons()] == ["master", "had"]
    assert found._in_jobs == set()


def test_dagman_and_what_it_runs_are_jobs(monkeypatch):
    dag = family(FIRST + 1, FIRST, "condor_schedd", "condor_scheduni", "condor_submit")
    assert take_census(monkeypatch, [MASTER, *dag]).running == {"master": 1, "schedd": 1}


@pytest.mark.parametrize(("option", "jobs"), [("-classad", 0), ("-f", 1)])
def test_a_starter_that_only_describes_itself_is_no_job(monkeypatch, option, jobs):
    monkeypatch.setattr(Process, "read", lambda _self, _file: f"condor_starter\0{option}\0")
    processes = [MASTER, *family(FIRST + 1, FIRST, "condor_startd", "condor_starter")]
    assert take_census(monkeypatch, processes).running["starter"] == jobs


COOKIE = "5f" * 32


def test_a_socket_that_no_daemon_holds_is_no_endpoint():
    name = f"{COOKIE}/myservice_{os.getpid()}"
    with socket.socket(socket.AF_UNIX) as mine:
        mine.bind(f"\0{name}")
        mine.listen()
        [listener] = [each for each in unix_listeners() if each.name[1:] == name]
        found = census.Census(None)
    assert listener.uid == os.geteuid()
    assert found.is_foreign(listener)
    assert found.endpoints([listener], [name]) == []


@pytest.mark.parametrize(
    ("cookie", "uid", "expected"), [(COOKIE, 0, ["schedd"]), (COOKIE, 4321, []), ("6e" * 32, 0, [])]
)
def test_without_root_the_cookie_and_the_account_decide(monkeypatch, cookie, uid, expected):
    listener = UnixListener(f"\0{cookie}/schedd_7_1aef", 9, 8, inode=7, uid=uid)
    found = take_census(monkeypatch, [MASTER]).endpoints([listener], [f"{COOKIE}/schedd_7_1aef"])
    assert [name for name, _listener in found] == expected
