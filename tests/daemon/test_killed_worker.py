"""The supervisor keeps a copy of each waiting client, in case its worker dies."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
from daemon.rig import builds
from daemon.rig.processes import eventually, field
from daemon.rig.wire import is_closed, is_readable

DIES_AFTER_A_HANDOFF = """
import os
_deliver = Handoff.deliver
def deliver(self, endpoint, client):
    is_marked = client.recv(6, 2) == b"000002"
    error = _deliver(self, endpoint, client)
    if is_marked and not error:
        os.kill(os.getpid(), 9)
    return error
Handoff.deliver = deliver
"""


def connections_of(pid):
    """How many TCP connections a process has open. State 0A is a listener."""
    rows = (line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:])
    connected = {f"socket:[{row[9]}]" for row in rows if row[3] != "0A"}
    held = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            held.add(os.readlink(link))
    return len(held & connected)


def wait_for_copies(node, count):
    eventually(lambda: connections_of(node.process.pid) == count)


def kill(node, worker):
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: f"(pid {worker}) died" in node.log)
    node.assert_serves()


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    eventually(lambda: field(pid, "State").startswith("T"))


def test_waiting_clients_outlive_their_worker_in_order(node):
    schedd = node.start().endpoint("schedd", 0)
    for turn in range(3):
        node.line_up("schedd", range(200 * turn, 200 * turn + 200))
        wait_for_copies(node, 200 * turn + 199)
        node.wait_for_counts("schedd", waited=200 * turn + 199)
        kill(node, *node.workers)
    node.wait_for_counts("port", crashes=3)  # Until then the status is the dead worker's.
    node.wait_for_counts("schedd", waiting=599, waited=599)
    assert schedd.numbers(600) == list(range(600))
    node.wait_for_counts("schedd", handed_off=600, waiting=0)
    wait_for_copies(node, 0)


def test_they_keep_their_deadlines(plain_node):
    node = plain_node.start()
    schedd = node.endpoint("schedd", 0)
    node.line_up("schedd", range(2))
    (hurried,) = node.line_up("schedd", [2], deadline=5)
    wait_for_copies(node, 2)
    kill(node, *node.workers)
    assert is_closed(hurried)
    node.wait_for_counts("schedd", expired=1, waiting=1)
    assert schedd.numbers(2) == [0, 1]


def test_a_client_that_was_handed_off_just_before_the_death_is_not_handed_off_again(node):
    node.install(builds.with_fault("worker/handoff", DIES_AFTER_A_HANDOFF))
    schedd = node.start().endpoint("schedd", 0)
    node.line_up("schedd", range(6))
    wait_for_copies(node, 5)
    assert schedd.numbers(2) == [0, 1]
    eventually(lambda: "died with signal 9" in node.log)
    assert schedd.numbers(4) == [2, 3, 4, 5]
    assert not is_readable(schedd.listener, 0.5)
    assert node.log.count("died") == 1


def test_no_copy_outlasts_a_handoff_or_a_hang_up(node):
    schedd = node.start().endpoint("schedd", 0)
    clients = node.line_up("schedd", range(50))
    wait_for_copies(node, 49)
    assert schedd.numbers(20) == list(range(20))
    assert all(map(is_closed, clients[:20]))
    schedd.close()
    assert all(map(is_closed, clients[20:]))
    wait_for_copies(node, 0)


def test_a_stopped_supervisor_delays_no_handoff_and_no_refusal(node):
    schedd = node.start().endpoint("schedd", 0)
    startd = node.endpoint("startd", 0)
    node.line_up("schedd", range(100))
    _queued, refused = node.line_up("startd", range(2))
    wait_for_copies(node, 100)
    stop(node.process.pid)
    node.line_up("schedd", range(100, 200))
    assert schedd.numbers(150) == list(range(150))
    startd.close()
    assert is_closed(refused)
    os.kill(node.process.pid, signal.SIGCONT)
    wait_for_copies(node, 49)


def test_a_slow_reload_holds_no_connection_open(plain_node):
    node = plain_node.start()
    schedd = node.endpoint("schedd", 0)
    clients = node.line_up("schedd", range(10))
    wait_for_copies(node, 9)
    os.mkfifo(slow := node.folder / "slow")
    node.configure(LOCAL_CONFIG_FILE=f"/bin/cat {slow} |")
    node.process.send_signal(signal.SIGHUP)
    with slow.open("w"):  # This returns once the supervisor is reading its settings.
        assert schedd.numbers(5) == list(range(5))
        assert all(map(is_closed, clients[:5]))
        node.configure(LOCAL_CONFIG_FILE="")
    wait_for_copies(node, 4)


@pytest.mark.parametrize("change", ["reload", "upgrade"])
def test_the_clients_of_a_worker_that_was_replaced_are_kept_too(node, change):
    schedd = node.start().endpoint("schedd", 0)
    (old,) = node.workers
    node.line_up("schedd", range(20))
    wait_for_copies(node, 19)
    node.reload(SHARED_PORT_DEFAULT_ID="new") if change == "reload" else node.upgrade("9.9")
    wait_for_copies(node, 19)
    os.kill(old, signal.SIGKILL)
    assert schedd.numbers(20) == list(range(20))
    eventually(lambda: len(node.workers) == 1)


def test_copies_leave_the_supervisor_descriptors_for_its_own_work(plain_node):
    node = plain_node.start(SHARED_PORT_MAX_FILE_DESCRIPTORS=100)
    schedd = node.endpoint("schedd", 0)
    for turn in range(3):
        node.line_up("schedd", range(60 * turn, 60 * turn + 60))
        node.wait_for_counts("schedd", waiting=60 * turn + 59)
        node.reload(SHARED_PORT_DEFAULT_ID=f"default_{turn}")
    eventually(lambda: connections_of(node.process.pid) > 40)
    kill(node, min(node.workers, key=connections_of))
    assert sorted(schedd.numbers(180)) == list(range(180))
    assert "Cannot" not in node.log
