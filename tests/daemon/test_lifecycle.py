"""Start, privileges, the master's contract, crashes and the end."""

import hashlib
import os
import signal
import socket
import struct
import subprocess
import time

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from daemon.rig import builds
from daemon.rig.processes import children, eventually, field, is_running
from daemon.rig.sandbox import CONDOR, OTHER_USER, run


def assert_port_is_free(node):
    with pytest.raises(ConnectionRefusedError):
        node.connect()


def read_alive_report(node):
    with node.master.receive() as link:
        header = link.recv(5, socket.MSG_WAITALL)
        hello = header + link.recv(struct.unpack(">BI", header)[1], socket.MSG_WAITALL)
        sealed = link.recv(53, socket.MSG_WAITALL)
    assert b'Command=60008\0UseSession="YES"\0Sid="host:1:2"\0' in hello
    key = HKDF(SHA256(), 32, b"htcondor", b"keygen").derive(node.key.encode())
    associated = hashlib.sha256(hello).digest() + bytes(32) + sealed[:5]
    return struct.unpack(">qq", AESGCM(key).decrypt(sealed[5:21], sealed[21:], associated))


def test_under_a_master_it_serves_the_inherited_sockets_and_reports_alive(node, python):
    node.start_as_master_does(NETWORK_INTERFACE="public", NOT_RESPONDING_TIMEOUT=3)
    node.assert_serves()
    node.assert_serves("::1")
    assert os.readlink(f"/proc/{node.process.pid}/exe").startswith(str(python))
    for _ in range(2):
        assert read_alive_report(node) == (node.process.pid, 3)


def test_a_python_that_only_root_can_read_will_do(node, python):
    hidden = node.folder / "private/python"
    hidden.mkdir(parents=True)
    hidden.parent.chmod(0o700)
    run("mount", "--bind", "-o", "ro", python, hidden)
    node.at_exit(run, "umount", "--lazy", hidden)
    node.environment["PATH"] = f"{hidden}/bin:{node.environment['PATH']}"
    node.start_as_master_does()
    assert read_alive_report(node) == (node.process.pid, 3600)
    node.upgrade("9.9")
    node.assert_serves()
    assert not node.is_stock


@pytest.mark.parametrize("user", [CONDOR, OTHER_USER], ids=["condor", "CONDOR_IDS"])
def test_the_process_that_reads_the_network_has_given_up_root(node, user):
    for name in ("log", "lock"):
        os.chown(node.folder / name, user, user)
    node.start(**({} if user == CONDOR else {"CONDOR_IDS": f"{user}.{user}"}))
    (worker,) = node.workers
    assert field(worker, "Uid").split() == field(worker, "Gid").split() == [str(user)] * 4
    assert "0" not in field(worker, "Groups").split()
    assert int(field(worker, "CapPrm"), 16) == 0
    assert field(node.process.pid, "Uid").split()[:2] == ["0", str(user)]
    eventually(node.log_file.exists)
    assert node.ad_file.stat().st_uid == node.log_file.stat().st_uid == user
    assert node.ad_file.stat().st_mode & 0o777 == 0o644


def test_it_runs_and_upgrades_unprivileged(node):
    node.start(user=CONDOR).assert_serves()
    node.upgrade("9.9")
    node.assert_serves()
    assert field(node.process.pid, "Uid").split() == [str(CONDOR)] * 4


def test_with_no_port_named_it_takes_a_free_one_of_the_range(plain_node):
    with socket.create_server(("", 20000)):
        plain_node.start(arguments=["-f"], LOWPORT=20000, HIGHPORT=20001)
    assert plain_node.ad["MyAddress"].startswith("<127.0.0.1:20001?")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT])
def test_a_signal_stops_it_and_leaves_nothing(node, number):
    workers = node.start_as_master_does().workers
    node.connect(b"\1")
    node.process.send_signal(number)
    assert node.process.wait(20) == 0
    assert not any(map(is_running, workers))
    assert [path.name for path in node.ad_file.parent.iterdir()] == ["daemon_sock"]
    assert_port_is_free(node)


def test_even_a_hung_worker_dies_with_the_supervisor(node):
    (worker,) = node.start().workers
    os.kill(worker, signal.SIGSTOP)
    node.process.kill()
    eventually(lambda: not is_running(worker))
    assert_port_is_free(node)


def test_nothing_outlives_the_master(node):
    node.start_as_master_does(wrapper=["sh", "-c", '"$@"; exit', "master"])
    (supervisor,) = children(node.process.pid)
    family = [supervisor, *children(supervisor)]
    node.process.kill()
    eventually(lambda: not any(map(is_running, family)))
    assert "The master has gone" in node.log
    assert_port_is_free(node)


def test_it_notices_a_master_that_died_while_it_started(plain_node):
    with subprocess.Popen(["sleep", "60"]) as master:
        plain_node.start_as_master_does(master=master.pid)
        master.kill()
    assert plain_node.process.wait(20) == 0


def test_killing_the_worker_refuses_nobody(node):
    schedd = node.start().endpoint("schedd")
    for _ in range(3):
        (worker,) = eventually(lambda: node.workers)
        node.assert_serves()
        os.kill(worker, signal.SIGSTOP)
        eventually(lambda: field(worker, "State").startswith("T"))  # noqa: B023
        node.line_up("schedd", range(10))
        os.kill(worker, signal.SIGKILL)
        node.line_up("schedd", range(10, 20))
        assert schedd.numbers(20) == list(range(20))
    node.wait_for_counts("port", crashes=3)
    assert node.log.count("died with signal 9") == 3


def test_a_hung_worker_is_replaced(plain_node):
    node = plain_node
    node.install(builds.with_fault("supervisor/workers", "_SILENT_TICKS = 3"))
    (worker,) = node.start().workers
    os.kill(worker, signal.SIGSTOP)
    eventually(lambda: field(worker, "State").startswith("T"))
    node.assert_serves()
    assert "hangs; killing it" in node.log
    time.sleep(4)
    assert node.log.count("hangs") == 1


def test_the_address_is_written_early_and_whoever_calls_it_is_served(node):
    pause = "os.kill(os.getpid(), signal.SIGSTOP)"
    node.install(builds.with_fault("supervisor/main_loop", pause))
    schedd = node.endpoint("schedd")
    node.spawn_as_master_does()
    eventually(lambda: field(node.process.pid, "State").startswith("T"))
    address = node.ad["MyAddress"]
    assert node.command("status").returncode == 1
    node.line_up("schedd", range(5))
    node.install(b"")  # The rest of the code must not come from whatever file is there by then.
    node.process.send_signal(signal.SIGCONT)
    with schedd.receive() as first:
        assert first.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
    assert schedd.numbers(4) == [1, 2, 3, 4]
    assert node.wait_for_ad().ad["MyAddress"] == address
    assert not node.is_stock


def test_a_deleted_ad_file_comes_back(node):
    before = node.start().ad
    node.ad_file.unlink()
    eventually(node.ad_file.exists, 8)  # sooner than the periodic rewrite
    assert node.ad == before


def test_the_command_line(node):
    assert node.command("--version").stdout == f"poolnet-shared-port {builds.shipped().version}\n"
    assert "--check-config" in node.command("--help").stdout
    refused = node.command("-p", "70000")
    assert (refused.returncode, "not understood: -p 70000" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("settings", "status", "words"),
    [
        ({}, 0, "can serve"),
        ({"CCB_ADDRESS": "192.0.2.1"}, 3, "CCB client"),
        ({"MASTER.NEVER_USE_KILL_FOR_DC_SIGNALS": True}, 3, "NEVER_USE_KILL"),
        ({"TCP_KEEPALIVE_INTERVAL": "often"}, 1, "condor_config, line 5) must be a whole number"),
    ],
)
def test_check_config(node, settings, status, words):
    node.configure(**settings)
    done = node.command("--check-config")
    assert done.returncode == status
    assert words in (done.stderr if status else done.stdout)
    assert not node.ad_file.exists()
