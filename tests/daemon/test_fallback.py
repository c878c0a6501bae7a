"""Whatever keeps this daemon from serving, the real stock daemon serves in the same process."""

import os
import signal

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.frames import (
    DC_AUTHENTICATE,
    connect_request,
    message,
)
from daemon.rig import builds
from daemon.rig.processes import eventually
from daemon.rig.sandbox import CONDOR
from daemon.rig.traffic import steady_traffic

BROKER = "127.0.0.1:1"


def assert_stock_serves(node, reason):
    eventually(lambda: node.is_stock and "main_init() called" in node.log)
    node.assert_serves()
    (line,) = (line for line in node.log.splitlines() if "The stock daemon takes over" in line)
    assert reason in line


def give_it_a_log(node):
    """The launcher appends to a log, and does not create one."""
    node.log_file.touch()
    os.chown(node.log_file, CONDOR, CONDOR)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"CCB_ADDRESS": BROKER}, "CCB client"),
        ({"NEVER_USE_KILL_FOR_DC_SIGNALS": True}, "NEVER_USE_KILL_FOR_DC_SIGNALS"),
        ({"POOLNET_SHARED_PORT_MAX_WAITING": "lots"}, "must be a whole number"),
    ],
)
def test_settings_that_we_cannot_serve(node, settings, reason):
    assert_stock_serves(node.start_as_master_does(**settings), reason)
    status = node.command("status")
    assert status.returncode == 3
    assert reason in status.stdout
    node.process.terminate()
    assert node.process.wait(20) == 0


def test_an_argument_that_only_stock_takes(plain_node):
    assert_stock_serves(plain_node.start_as_master_does("-r", "60"), "only stock takes -r 60")


def test_ccb_arriving_by_reload_loses_nobody(node):
    schedd = node.start_as_master_does().endpoint("schedd", 0)
    node.line_up("schedd", range(10))
    with steady_traffic(node):
        node.reload("takes over", CCB_ADDRESS=BROKER)
        assert_stock_serves(node, "CCB client")
    assert schedd.numbers(10) == list(range(10))
    eventually(lambda: not node.workers)


def test_a_master_that_now_signals_by_command_gets_stock(node):
    node.start_as_master_does().configure(NEVER_USE_KILL_FOR_DC_SIGNALS=True)
    node.connect(connect_request("self", "MASTER") + message(DC_AUTHENTICATE))
    assert_stock_serves(node, "NEVER_USE_KILL_FOR_DC_SIGNALS")


def test_ccb_arriving_without_a_master(plain_node):
    plain_node.start(user=CONDOR).reload("takes over", CCB_ADDRESS=BROKER)
    assert_stock_serves(plain_node, "CCB client")


@pytest.mark.parametrize(
    ("module", "fault", "reason"),
    [
        ("supervisor/startup", "def read_config(): raise KeyError('early')", "KeyError: 'early'"),
        ("worker/event_loop", "def (", "SyntaxError"),
        ("worker/event_loop", "Server.run = None", "did not start"),
        ("supervisor/aes_gcm", "_LIBRARIES = ()", "libcrypto"),
    ],
)
def test_a_failed_start(node, module, fault, reason):
    node.install(builds.with_fault(module, fault))
    assert_stock_serves(node.start_as_master_does(), reason)


@pytest.mark.parametrize("damage", ["cut short", "overwritten"])
def test_a_corrupt_archive(node, damage):
    content = builds.shipped().content
    overwritten = content.replace(b"class Server:", b"\xff" * 13)
    node.install(content[:-2000] if damage == "cut short" else overwritten)
    give_it_a_log(node)
    assert_stock_serves(node.start_as_master_does(), "is damaged")


def test_code_that_no_python_can_load(node):
    node.install(builds.with_fault("cli", "import removed_from_python"))
    assert node.command("--check-config").returncode == 1
    give_it_a_log(node)
    assert_stock_serves(node.start_as_master_does(), "")
    assert "No module named 'removed_from_python'" in node.log


@pytest.mark.parametrize("fault", ["no library", "cannot load"])
def test_when_the_first_python_fails_the_next_serves(node, python, fault):
    first = node.folder / "first/python3"
    first.parent.mkdir()
    command = {
        "no library": f'shift; PYTHONHOME=/nonexistent exec {python}/bin/python3 "$@"',
        "cannot load": f'exec {python}/bin/python3 -X faulty "$@"',
    }[fault]
    first.write_text(f"#!/bin/sh\n{command}\n")
    first.chmod(0o755)
    node.environment["PATH"] = f"{first.parent}:{node.environment['PATH']}"
    node.install(builds.with_fault("cli", "assert 'faulty' not in sys._xoptions"))
    node.start_as_master_does().assert_serves()
    assert node.status["implementation"] == "python"


def test_no_usable_python(plain_node):
    node = plain_node
    # Each name that the launcher knows leads to a real Python that claims to be 3.6.
    old = node.folder / "old"
    old.mkdir()
    python = node.environment["PATH"].partition(":")[0] + "/python3"
    code = "import sys; sys.version_info = (3, 6, 8); del sys.argv[:3]; exec(sys.argv.pop(1))"
    for suffix in ("", *(f".{minor}" for minor in range(9, 20))):
        (old / f"python3{suffix}").write_text(f'#!/bin/sh\nexec {python} -c "{code}" "$@"\n')
        (old / f"python3{suffix}").chmod(0o755)
    node.environment["PATH"] = f"{old}:{node.environment['PATH']}"
    check = node.command("--check-config")
    assert (check.returncode, check.stderr) == (3, "Python 3.6 is older than 3.9\n")
    give_it_a_log(node)
    assert_stock_serves(node.start_as_master_does(), "older than 3.9")


def test_a_crash_loop(node):
    node.start_as_master_does()
    for _ in range(5):
        node.assert_serves()
        (worker,) = node.workers
        node.reload()  # Its answer shows that the supervisor has seen this worker start.
        os.kill(worker, signal.SIGKILL)
        eventually(lambda: worker not in node.workers)  # noqa: B023
    assert_stock_serves(node, "crashed 5 times")
