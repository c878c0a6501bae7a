"""The rules in a real kernel, between this node and a peer in a namespace of its own."""

import ctypes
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
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.half_open import knock
from ansible_collections.poolnet.htcondor.plugins.module_utils._probe.prober import Target, probe
from ansible_collections.poolnet.htcondor.plugins.module_utils._shared_port import hold
from wire import PORT, Peer, call, sh

pytestmark = pytest.mark.scratch_node(real_root=True)
HOSTS = ("192.0.2.2", "2001:db8::2")
GONE = "nft 'add table inet gone; add chain inet gone in { type filter hook input priority 0; };"
GONE += " add rule inet gone in meta l4proto tcp drop'"
CONDOR, JOB_OWNER = 900, 1000
BACK = "nft delete table inet gone"


def deploy(ports=(PORT,), *, check_mode=False):
    Path("/run/systemd/system").mkdir(parents=True, exist_ok=True)
    boot_unit.run = lambda *_command: ""  # No systemd runs here; the lab covers the unit.
    boot_unit.is_enabled = boot_unit.is_running = lambda _unit: True
    Path("/etc/passwd").write_text(f"condor:x:{CONDOR}:{CONDOR}::/:/bin/false\n")
    changes = Changes(check_mode=check_mode)
    fail_fast.require_support(ports)
    fail_fast.bring_to(ports, changes)
    return changes.made


def call_as(uid, host, seconds):
    ctypes.CDLL(None).setfsuid(uid)  # for this thread, and so for its sockets
    return call(host, seconds)


def blocking_call(host, seconds):
    """As a schedd gives a claim back: one socket for 2 s, and then a new one each second."""
    end, outcome = time.monotonic() + seconds, call_as(CONDOR, host, min(2, seconds))
    while outcome == "timed out" and time.monotonic() + 1 < end:
        time.sleep(1)
        outcome = call(host, 0.02)
    return outcome


def call_both(seconds=10):
    with ThreadPoolExecutor() as threads:
        return set(threads.map(blocking_call, HOSTS, [seconds] * 2))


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
    assert call_both(5.5) == {"refused"}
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


@pytest.mark.parametrize("linearly", [True, False])
@pytest.mark.parametrize("uid", [CONDOR, JOB_OWNER], ids=["claims", "shadows"])
def test_calls_that_start_jobs_outlast_a_short_silence(uid, linearly):
    peer = Peer()
    back_off(linearly=linearly)
    deploy()
    peer.do(sh, GONE)
    with ThreadPoolExecutor(50) as threads:
        calls = []
        for number in range(24):
            calls += [threads.submit(call_as, uid, host, 20) for host in HOSTS]
            time.sleep(4.2 if number == 0 else 0.17)
        peer.do(sh, BACK)
    assert {each.result() for each in calls} == {"connected"}


def test_a_shadow_waits_even_for_a_peer_that_is_refused_to_the_schedd():
    peer = Peer()
    deploy()
    peer.do(sh, GONE)
    assert call_both() == {"refused"}
    with ThreadPoolExecutor() as threads:
        shadow = threads.submit(call_as, JOB_OWNER, HOSTS[0], 20)
        time.sleep(1.5)
        peer.do(sh, BACK)
    assert shadow.result() == "connected"


def test_a_call_that_blocks_on_one_socket_is_waited_out_only_once():
    peer = Peer()
    deploy()
    peer.do(sh, GONE)
    with ThreadPoolExecutor() as threads:
        outcomes = [threads.submit(call_as, CONDOR, HOSTS[0], s).result() for s in (45, 0.9)]
    assert outcomes == ["timed out", "refused"]


def test_a_peer_that_calls_is_forgiven_and_one_that_only_probes_is_not():
    peer = Peer()
    deploy()
    peer.do(sh, GONE)
    assert call_both() == {"refused"}
    peer.do(knock, [Address("192.0.2.1", PORT)], 0.2)  # Its watcher does so all the time.
    assert fail_fast.refused_peers() == sorted(HOSTS)
    peer.do(call, "192.0.2.1", 1)  # It stays deaf, so that no late scout is answered.
    assert wait_until(lambda: fail_fast.refused_peers() == [HOSTS[1]], 5)


@pytest.mark.parametrize(("tool", "linearly"), [("nft", True), ("iptables", False)])
def test_a_peer_in_mid_swap_is_waited_for(tool, linearly):
    peer = Peer()
    back_off(linearly=linearly)
    deploy()
    hold._MEANS = [means for means in hold._MEANS if means.trial[0] == tool]
    assert peer.do(hold.start, PORT, [Target(Address("127.0.0.1", PORT), "master")])
    assert call_both(8) == {"timed out"}
    peer.listener.close()
    assert call_both(6) == {"timed out"}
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
        assert set(threads.map(lambda host: call_as(CONDOR, host, 60), hosts)) == {"connected"}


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
