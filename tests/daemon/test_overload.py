"""Slow clients, too many clients, and a disk that fails us."""

import os
import resource
import shutil
import signal
import subprocess
import time

import pytest
from daemon.rig.processes import eventually, field
from daemon.rig.sandbox import CONDOR, run
from daemon.rig.wire import is_closed, is_readable, request


def sleeps_between_wakeups(pid):
    """A loop that spins never gives up the processor of its own accord."""
    before = int(field(pid, "voluntary_ctxt_switches"))
    time.sleep(1.2)
    return 0 < int(field(pid, "voluntary_ctxt_switches")) - before < 200


def test_slow_and_idle_clients_are_closed_after_the_stated_time(node):
    node.start(SEC_TCP_SESSION_DEADLINE=2)
    started = time.monotonic()
    clients = [node.connect(request("schedd")[:sent]) for sent in (0, 3, 13, 20) * 10]
    node.assert_serves()
    assert is_closed(clients[0])
    assert time.monotonic() - started >= 2
    assert all(map(is_closed, clients))
    node.wait_for_counts("port", timed_out=40, reading=0)
    assert node.log.count("SEC_TCP_SESSION_DEADLINE") == 1


def test_out_of_descriptors_it_sheds_the_oldest_idle_clients(node):
    schedd = node.start(SHARED_PORT_MAX_FILE_DESCRIPTORS=100).endpoint("schedd", 0)
    workers = node.workers
    node.line_up("schedd", range(10))
    idle = [node.connect(request("schedd")[:sent]) for sent in (0, 3, 20) * 100]
    node.assert_serves()
    assert all(map(is_closed, idle[:200]))
    assert not any(map(is_readable, idle[-30:]))
    assert sleeps_between_wakeups(workers[0])
    assert schedd.numbers(10) == list(range(10))
    node.wait_for_counts("port", shed=sum(map(is_readable, idle)))
    assert node.log.count("out of descriptors") == 1
    assert node.workers == workers


def test_out_of_descriptors_a_stalled_endpoint_does_not_shut_out_the_others(node):
    schedd = node.start(SHARED_PORT_MAX_FILE_DESCRIPTORS=100).endpoint("schedd", 0)
    clients = node.line_up("schedd", range(300))
    node.assert_serves()
    assert all(map(is_closed, clients[100:]))
    assert schedd.numbers(50) == list(range(50))


def test_when_accept_fails_it_neither_exits_nor_spins(node):
    schedd = node.start().endpoint("schedd")
    (worker,) = node.workers

    def limit_descriptors(soft):
        command = ["prlimit", f"--pid={worker}", f"--nofile={soft}:"]
        subprocess.run(command, user=CONDOR, group=CONDOR, check=True)

    limit_descriptors(3)
    node.line_up("schedd", range(20))
    eventually(lambda: "out of descriptors" in node.log)
    assert sleeps_between_wakeups(worker)
    limit_descriptors(1000)
    assert schedd.numbers(20) == list(range(20))
    assert node.workers == [worker]


def test_a_descriptor_limit_out_of_reach_gives_the_most_allowed(plain_node):
    (worker,) = plain_node.start(user=CONDOR, SHARED_PORT_MAX_FILE_DESCRIPTORS=2**30).workers
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with open(f"/proc/{worker}/limits") as limits:
        assert f"Max open files {hard} {hard}" in " ".join(limits.read().split())


def test_a_full_disk_stops_no_handoff(node):
    disk = node.folder / "disk"
    disk.mkdir()
    run("mount", "-t", "tmpfs", "-o", f"size=64k,uid={CONDOR}", "tmpfs", disk)
    node.at_exit(run, "umount", "--lazy", disk)
    node.ad_file = disk / "shared_port_ad"
    address = node.start(LOCK=disk).ad["MyAddress"]
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(100_000))
    node.assert_serves()
    eventually(lambda: f"Cannot write {node.ad_file}: No space" in node.log)
    assert node.ad["MyAddress"] == address

    node.configure(SHARED_PORT_LOG=disk / "log")
    node.process.send_signal(signal.SIGHUP)
    eventually((disk / "log").exists)
    assert is_closed(node.connect(request("nobody_here")))
    node.assert_serves()
    (disk / "filler").unlink()
    node.assert_serves()
    eventually(lambda: node.ad["RequestsSucceeded"] == 3)


def test_a_missing_log_folder_stops_no_handoff(node):
    folder = node.folder / "elsewhere"
    node.log_file = folder / "SharedPortLog"
    node.start(SHARED_PORT_LOG=node.log_file).assert_serves()
    for _ in range(2):
        folder.mkdir()
        os.chown(folder, CONDOR, CONDOR)
        node.reload()
        shutil.rmtree(folder)
        assert is_closed(node.connect(request("a/b")))
        node.assert_serves()
        node.wait_for_counts("port", crashes=0)
