"""Upgrades from the first release, and which version runs."""

import os

from ansible_collections.poolnet.htcondor.plugins.module_utils._daemon.status import running_version
from daemon.rig import builds
from daemon.rig.processes import eventually
from daemon.rig.traffic import steady_traffic
from daemon.rig.wire import QUERY_INSTANCE, read_to_end, request


def test_an_upgrade_from_the_first_release_and_back_loses_nobody(node):
    node.install(builds.released())
    schedd = node.start_as_master_does().endpoint("schedd", 0)
    pid, first, ours = node.process.pid, node.status["version"], builds.shipped().version
    assert first != ours
    instance = read_to_end(node.connect(QUERY_INSTANCE))
    half_sent = node.connect(request("schedd")[:20])
    with steady_traffic(node):
        node.line_up("schedd", range(20))
        node.wait_for_counts("schedd", waiting=19)
        node.install(builds.shipped().content)
        node.reload(f"{ours} (pid {pid}) is serving")
        assert running_version(pid) == ours
        node.line_up("schedd", range(20, 40))
        node.wait_for_counts("schedd", waiting=39)
        node.install(builds.released())
        node.reload(f"{first} (pid {pid}) is serving")
        assert running_version(pid) is None
    half_sent.sendall(request("schedd")[20:] + b"000040")
    assert sorted(schedd.numbers(41)) == list(range(41))
    eventually(lambda: len(node.workers) == 1)
    node.wait_for_counts("schedd", handed_off=41, waiting=0)
    node.wait_for_counts("port", crashes=0)
    assert read_to_end(node.connect(QUERY_INSTANCE)) == instance


def test_the_running_version_is_known_without_a_status_file(node):
    os.mkdir(f"{node.ad_file}.poolnet")
    pid = node.start_as_master_does().process.pid
    eventually(lambda: "Cannot write" in node.log)
    assert running_version(pid) == builds.shipped().version
    node.install(builds.release("9.9"))
    assert running_version(pid) == builds.shipped().version
    node.upgrade("9.9")
    assert running_version(pid) == "9.9"
    node.reload("main_init() called", CCB_ADDRESS="127.0.0.1:1")
    assert running_version(pid) is None
    node.kill()
    assert running_version(pid) is None
