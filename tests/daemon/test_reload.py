"""SIGHUP: new settings and new code."""

import signal

import pytest
from daemon.rig import builds
from daemon.rig.processes import descriptor_count, eventually
from daemon.rig.traffic import steady_traffic
from daemon.rig.wire import AUTHENTICATE, QUERY_INSTANCE, read_to_end, request

BAD_CODE = {
    "empty": lambda: b"#!/bin/sh\n",
    "cut short": lambda: builds.shipped().content[:-2000],
    "syntax error": lambda: builds.with_fault("worker/event_loop", "def ("),
    "late import": lambda: builds.with_fault("supervisor/main_loop", "def ("),
    "worker dies": lambda: builds.with_fault("worker/event_loop", "Server.run = None"),
    "hands nothing off": lambda: builds.with_fault(
        "supervisor/check_config",
        "_TIMEOUT = 1\nfrom ..worker import handoff\nhandoff.PASS_SOCK = b''",
    ),
}
BAD_SETTINGS = {
    "SOCKET_LISTEN_BACKLOG": "plenty",
    "SHARED_PORT_DEFAULT_ID": "a/b",
    "POOLNET_SHARED_PORT_MAX_WAITING": "-1",
    "NETWORK_INTERFACE": "no_such_interface",
    "REQUIRE_LOCAL_CONFIG_FILE": "true\nnot a setting",
}


def test_reloads_and_upgrades_lose_nobody(node):
    schedd = node.start_as_master_does().endpoint("schedd", 0)
    instance = read_to_end(node.connect(QUERY_INSTANCE))
    descriptors = descriptor_count(node.process.pid)  # perhaps with a report to the master open
    half_sent = node.connect(request("schedd")[:20])
    with steady_traffic(node):
        for turn in range(2):
            node.line_up("schedd", range(40 * turn, 40 * turn + 20))
            node.reload(SHARED_PORT_DEFAULT_ID=f"default_{turn}")
            node.line_up("schedd", range(40 * turn + 20, 40 * turn + 40))
            node.upgrade(f"9.{turn}")
    node.wait_for_counts("schedd", waiting=79)
    half_sent.sendall(request("schedd")[20:] + b"000080")
    assert sorted(schedd.numbers(81)) == list(range(81))
    eventually(lambda: len(node.workers) == 1)
    node.wait_for_counts("schedd", handed_off=81, waiting=0)
    assert (node.status["version"], node.status["pid"]) == ("9.1", node.process.pid)
    assert read_to_end(node.connect(QUERY_INSTANCE)) == instance
    eventually(lambda: descriptor_count(node.process.pid) <= descriptors)


def test_a_reload_that_changes_no_routing_keeps_the_worker_and_so_the_order(node):
    schedd = node.start().endpoint("schedd", 0)
    workers = node.workers
    node.line_up("schedd", range(20))
    node.reload(HOST_ALIAS="new.test")
    node.line_up("schedd", range(20, 40))
    assert schedd.numbers(40) == list(range(40))
    assert node.workers == workers
    assert "alias=new.test" in node.ad["MyAddress"]


def test_bad_settings_keep_the_old(node):
    old = node.start(SHARED_PORT_DEFAULT_ID="old").endpoint("old")
    good = dict(node.settings)
    for name, value in BAD_SETTINGS.items():
        node.settings = dict(good)
        node.reload("Keeping the old settings", **{"SHARED_PORT_DEFAULT_ID": "new", name: value})
        node.connect(AUTHENTICATE)
        assert old.read(len(AUTHENTICATE)) == AUTHENTICATE
    assert "SOCKET_LISTEN_BACKLOG = plenty" in node.log


def test_bad_code_keeps_the_old(node):
    workers = node.start().workers
    with steady_traffic(node):
        for build in BAD_CODE.values():
            node.install(build())
            node.reload("Keeping the old code")
        node.program.unlink()
        node.reload("Keeping the old code")
    assert node.workers == workers
    node.upgrade("9.9")
    node.assert_serves()


def test_new_code_with_settings_that_do_not_suit_the_listeners_keeps_the_old(plain_node):
    node = plain_node.start_as_master_does(NETWORK_INTERFACE="public")
    node.install(builds.release("9.9"))
    node.reload("Keeping the old settings", ENABLE_IPV6=False)
    node.assert_serves("::1")
    assert not node.is_stock


def test_new_code_that_passes_its_trial_and_then_fails_leaves_the_port_to_stock(plain_node):
    node = plain_node.start_as_master_does()
    schedd = node.endpoint("schedd", 0)
    node.line_up("schedd", range(10))
    node.wait_for_counts("schedd", waiting=9)
    node.install(builds.with_fault("supervisor/startup", "read_config = None"))
    node.reload("main_init() called")
    assert schedd.numbers(10) == list(range(10))
    eventually(lambda: not node.workers)
    node.assert_serves()


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_during_start_up_is_not_lost(plain_node, number):
    node = plain_node
    fault = (
        "_read = read_config\ndef read_config():\n    os.kill(os.getpid(), {})\n    return _read()"
    )
    node.install(builds.with_fault("supervisor/startup", fault.format(int(number))))
    node.spawn([node.program, "-f", "-p", str(node.port)])
    eventually(lambda: ("Reread" if number == signal.SIGHUP else "EXITING") in node.log)
