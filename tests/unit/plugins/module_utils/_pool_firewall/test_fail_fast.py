"""The rules in a real kernel, between this node and a peer in a namespace of its own."""

import ctypes
import fcntl
import os
import random
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._cedar.sinful import Address
from ansible_collections.poolnet.htcondor.plugins.module_utils._node import commands
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.changes import Changes
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.errors import NodeError
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.processes import wait_until
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_firewall import (
    boot_unit,
    fail_fast,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Target, probe
from ansible_collections.poolnet.htcondor.plugins.module_utils._shared_port import hold

pytestmark = pytest.mark.scratch_node(real_root=True)
PORT = 9618
HOSTS = ("192.0.2.2", "2001:db8::2")
CLONE_NEWNET, TUNSETIFF, IFF_TUN_NO_PI = 0x40000000, 0x400454CA, 0x1001
GONE = "nft 'add table inet gone; add chain inet gone in { type filter hook input priority 0; };"
GONE += " add rule inet gone in meta l4proto tcp drop'"
BACK = "nft delete table inet gone"


def sh(script):
    return subprocess.check_output(["sh", "-ec", script], text=True)


def open_tunnel():
    tunnel = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH", b"wire", IFF_TUN_NO_PI))
    return tunnel


class Peer:
    """A thread has a network namespace of its own, and so have its children."""

    def __init__(self):
        self._thread, self.delay, self.loss = ThreadPoolExecutor(1), 0, 0
        assert self.do(ctypes.CDLL(None).unshare, CLONE_NEWNET) == 0
        ends = open_tunnel(), self.do(open_tunnel)
        for way in (ends, ends[::-1]):
            threading.Thread(target=self._carry, args=way, daemon=True).start()
        up = "ip link set lo up; ip link set wire up; ip address add 192.0.2.{0}/24 dev wire"
        up += "; ip address add 2001:db8::{0}/64 dev wire nodad"
        sh(up.format(1))
        self.do(sh, up.format(2))
        self.listener = self.do(
            socket.create_server,
            ("", PORT),
            family=socket.AF_INET6,
            dualstack_ipv6=True,
            backlog=999,
        )

    def _carry(self, source, sink):
        """Not every kernel has netem."""
        dice = random.Random(source)
        while packet := os.read(source, 2000):
            if dice.random() >= self.loss:
                threading.Timer(self.delay, os.write, (sink, packet)).start()

    def do(self, work, *arguments, **options):
        return self._thread.submit(work, *arguments, **options).result()


def deploy(ports=(PORT,), *, check_mode=False):
    Path("/run/systemd/system").mkdir(parents=True, exist_ok=True)
    boot_unit.run = lambda *_command: ""  # No systemd runs here; the lab covers the unit.
    boot_unit.is_enabled = boot_unit.is_running = lambda _unit: True
    changes = Changes(check_mode=check_mode)
    fail_fast.require_support(ports)
    fail_fast.bring_to(ports, changes)
    return changes.made


def call(host, seconds=30):
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as link:
        link.settimeout(seconds)
        try:
            link.connect((host, PORT))
        except ConnectionRefusedError:
            return "refused"
        except TimeoutError:
            return "timed out"
        return "connected"


def call_both(seconds=30):
    with ThreadPoolExecutor() as threads:
        return set(threads.map(call, HOSTS, [seconds] * 2))


def back_off(*, linearly):
    """Linux repeats a SYN each second since 6.5, and before that at 1, 3, 7 and 15 s."""
    key = Path("/proc/sys/net/ipv4/tcp_syn_linear_timeouts")
    if key.exists():
        key.write_text("4" if linearly else "0")


@pytest.mark.parametrize("linearly", [True, False])
def test_a_silent_peer_is_refused_and_forgiven_once_it_answers(linearly):
    peer = Peer()
    back_off(linearly=linearly)
    deploy()
    assert call_both() == {"connected"}
    for _host in HOSTS:  # Else it may repeat its answer to a handshake that it has not finished.
        peer.listener.accept()
    peer.do(sh, GONE)
    assert call_both(5) == {"refused"}
    assert call_both(0.9) == {"refused"}  # before the SYN would be repeated
    assert fail_fast.refused_peers() == sorted(HOSTS)
    assert {r.outcome for r in probe([Target(Address(h, PORT), "") for h in HOSTS], 1)} == {
        "dropped"
    }
    peer.do(sh, BACK)
    time.sleep(1)
    call_both()  # Its scouts may or may not be answered before it is refused.
    assert wait_until(lambda: not fail_fast.refused_peers(), 30)
    assert call_both() == {"connected"}


def test_a_peer_that_calls_is_forgiven():
    peer = Peer()
    deploy()
    peer.do(sh, GONE)
    assert call_both() == {"refused"}
    peer.do(sh, BACK)
    peer.do(call, "192.0.2.1")
    assert fail_fast.refused_peers() == [HOSTS[1]]


@pytest.mark.parametrize(("tool", "linearly"), [("nft", True), ("iptables", False)])
def test_a_peer_in_mid_swap_is_waited_for(tool, linearly):
    peer = Peer()
    back_off(linearly=linearly)
    deploy()
    hold._MEANS = [means for means in hold._MEANS if means.trial[0] == tool]
    assert peer.do(hold.start, PORT, [Target(Address("127.0.0.1", PORT), "master")])
    assert call_both(8) == {"timed out"}
    peer.listener.close()
    assert call_both(4) == {"timed out"}
    assert fail_fast.refused_peers() == []


@pytest.mark.parametrize("linearly", [True, False])
def test_no_call_is_refused_with_100_ms_of_delay_and_a_loss_of_5_in_100_each_way(linearly):
    peer = Peer()
    back_off(linearly=linearly)
    deploy()
    peer.delay, peer.loss = 0.1, 0.05
    # Each call has an address to itself, so that no other's answer speaks for it.
    hosts = [f"{net}{number}" for net in ("192.0.2.", "2001:db8::") for number in range(3, 203)]
    peer.do(sh, "".join(f"ip address add {host} dev wire nodad 2>&1\n" for host in hosts))
    with ThreadPoolExecutor(25) as threads:
        assert set(threads.map(call, hosts, [60] * len(hosts))) == {"connected"}


def test_it_changes_only_what_differs_and_leaves_nothing():
    assert deploy(check_mode=True)
    assert sh("nft list ruleset") == ""
    assert deploy()
    assert not deploy()
    sh("nft flush chain ip6 poolnet_fail_fast call")
    assert fail_fast.has_drifted()
    assert deploy()
    assert not fail_fast.has_drifted()
    assert deploy(())
    assert sh("nft list ruleset; find /etc -name '*poolnet*'") == ""


def test_without_nft_it_says_so_and_changes_nothing():
    commands._path = lambda: "/nowhere"
    with pytest.raises(NodeError, match="poolnet_fail_fast needs nft"):
        deploy()
    assert not Path("/etc/poolnet").exists()
