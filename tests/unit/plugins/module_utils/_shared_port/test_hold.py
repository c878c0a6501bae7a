import socket
import subprocess
import time

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Target
from ansible_collections.poolnet.htcondor.plugins.module_utils._shared_port import hold

pytestmark = [pytest.mark.scratch_node, pytest.mark.parametrize("tool", ["nft", "iptables"])]
PORT = 9618
HOSTS = ("127.0.0.1", "::1")
TARGETS = [Target(Address(host, PORT), "master") for host in HOSTS]


def listen_with_only(tool):
    hold._MEANS = [means for means in hold._MEANS if means.trial[0] == tool]
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    return socket.create_server(("", PORT), family=socket.AF_INET6, dualstack_ipv6=True)


def call(host):
    link = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    link.setblocking(False)
    link.connect_ex((host, PORT))
    return link


def is_connected(link):
    return link.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == b"\x01"


def assert_all_connect(links):
    deadline = time.monotonic() + 60
    while not all(map(is_connected, links)):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def rules():
    return subprocess.check_output(["nft", "list", "ruleset"], text=True)


def test_callers_outlast_a_closed_port_and_open_connections_go_on(tool):
    listener = listen_with_only(tool)
    client = socket.create_connection((HOSTS[0], PORT))
    served = listener.accept()[0]
    assert hold.start(PORT, TARGETS)
    assert hold.start(PORT, TARGETS)  # A rollback renews it.
    listener.close()
    callers = list(map(call, HOSTS))
    client.sendall(b"x")
    assert served.recv(1) == b"x"
    with listen_with_only(tool):
        assert not any(map(is_connected, callers))
        subprocess.run(["sh"], input=hold.end_script(), text=True, check=False)
        assert_all_connect(callers)
    assert "poolnet" not in rules()


def test_the_kernel_ends_a_hold_that_nobody_else_does(tool):
    hold.SECONDS = 6
    with listen_with_only(tool):
        assert hold.start(PORT, TARGETS)
        assert_all_connect(list(map(call, HOSTS)))


def test_a_hold_that_would_stop_our_own_probes_is_not_used(tool):
    unmark = "add table inet site; add chain inet site out { type filter hook output priority 0; }"
    with listen_with_only(tool):
        subprocess.run(["nft", f"{unmark}; add rule inet site out meta mark set 0"], check=True)
        assert not hold.start(PORT, TARGETS)
    assert "poolnet" not in rules()
