"""Real sockets on loopback, through netlink."""

import contextlib
import os
import socket

import pytest
from ansible_collections.poolnet.htcondor.plugins.module_utils._node.processes import wait_until
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.evidence import Evidence
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.census import (
    Census,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.tcp import (
    connections,
)
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.host.watch import watch
from ansible_collections.poolnet.htcondor.plugins.module_utils._pool_health.rules.registry import (
    diagnose,
)
from wire import sh


@pytest.fixture
def stream():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sender = socket.create_connection(listener.getsockname())
        with sender, listener.accept()[0] as receiver:
            yield sender, receiver


def fill(sender):
    sender.settimeout(0.5)
    with contextlib.suppress(TimeoutError, socket.timeout):
        for _ in range(2000):
            sender.send(bytes(1 << 16))


def ends_of(link):
    return [each for each in connections() if each.inode and link.getsockname() in each[:2]]


def test_a_receiver_that_does_not_read(stream):
    sender, receiver = stream
    fill(sender)
    stalls, _drops = watch(ends_of(sender))
    assert {(each.connection.local, each.is_receiver, each.bytes_moved) for each in stalls} == {
        (receiver.getsockname(), True, 0),
        (sender.getsockname(), False, 0),
    }
    [finding] = diagnose(Evidence(0, stalls=stalls, owners=Census(None).owners))
    assert (finding.id, finding.severity) == ("receiver_stalled", "info")  # We are not a job.
    assert finding.evidence["connections"][0]["pid"] == os.getpid()


@pytest.mark.scratch_node(real_root=True)
def test_a_sender_whose_own_firewall_drops_is_not_held_up_by_the_receiver():
    sh("ip link set lo up")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        sender = socket.create_connection(listener.getsockname())
        sh("nft 'table inet fault { chain out { type filter hook output priority 0; drop; }; }'")
        sender.send(b"hello")
        assert wait_until(lambda: any(each.retries >= 3 for each in ends_of(sender)), 20)
        assert watch(ends_of(sender))[0] == []


def test_a_receiver_that_catches_up(stream):
    sender, receiver = stream
    fill(sender)
    before = ends_of(sender)
    assert any(each.is_buffer_full for each in before)
    sender.shutdown(socket.SHUT_WR)
    while receiver.recv(1 << 20):
        pass
    assert watch(before)[0] == []


def test_a_few_unread_bytes_are_no_stall(stream):
    stream[0].send(b"hello")
    before = ends_of(stream[0])
    assert sorted(each.unread for each in before) == [0, 5]
    assert watch(before)[0] == []


def test_a_listener_that_overflows():
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=1))
        [before] = ends_of(listener)
        for _ in range(5):
            client = stack.enter_context(socket.socket())
            client.setblocking(False)
            client.connect_ex(listener.getsockname())
        assert watch([before])[1][before.inode] >= 3
        assert [each[4:6] for each in ends_of(listener) if each.is_listening] == [(2, 1)]
